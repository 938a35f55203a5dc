package languagecluster

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/functions/internal/apikey"
	"github.com/agentfold/agentfold/functions/internal/xr"
	"github.com/agentfold/agentfold/functions/languagecluster/dex"
	"github.com/agentfold/agentfold/functions/languagecluster/secrets"
)

const dexDir, dexFile = "/etc/dex", "config.yaml"

// issuer returns nil if login is off. It is also nil where nothing is exposed
// and Dex would have no address.
func (c *cluster) issuer() *loginInfo {
	oidc := c.spec.Auth.OIDC
	if !c.spec.Auth.Enabled || oidc.Dex != nil && c.cluster.Domain == "" {
		return nil
	}
	out := &loginInfo{EmailDomain: strings.ToLower(cmp.Or(oidc.EmailDomain, "*"))}
	if oidc.Dex != nil {
		out.Issuer, out.Dex, out.ClientID = c.externalURL(names.Dex), true, names.DexAgentsClient
		out.ClientSecret = langop.SecretReference{Name: names.DexClientSecret, Key: names.SecretKeyGenerated}
		return out
	}
	out.Issuer, out.ClientID = oidc.ExternalIssuerURL, oidc.ClientID
	out.ClientSecret = *cmp.Or(oidc.ClientSecretRef, &langop.SecretReference{})
	return out
}

// externalEndpoints are the servers outside the namespace that verify a login.
func (l *loginInfo) externalEndpoints() []*url.URL {
	if u, err := url.Parse(l.Issuer); err == nil && !l.Dex {
		return []*url.URL{u}
	}
	return nil
}

// dexEgress reaches the cluster's Dex, if it is the issuer.
func (l *loginInfo) dexEgress() []egressRule {
	if !l.Dex {
		return nil
	}
	return to(names.DexPort, ofKind(names.KindDex))
}

// composeLogin returns Dex's config, or nil if the cluster runs no Dex.
func (c *cluster) composeLogin(agents []agent) (*dex.Config, error) {
	login := c.cluster.Login
	switch {
	case login == nil:
		c.note("LoginReady", fine("Off"))
		return nil, nil
	case !login.Dex:
		state := fine("ExternalIssuer")
		if _, err := c.readSecrets(login.ClientSecret.Name).ReadToken(login.ClientSecret); err != nil {
			state = failed("ClientSecretUnusable", "auth.oidc.clientSecretRef: "+err.Error())
		}
		c.need("LoginReady", state)
		return nil, nil
	}

	spec := *c.spec.Auth.OIDC.Dex
	in := dex.Input{Spec: spec, Issuer: login.Issuer, GatewayClient: c.spec.Gateway.AcceptTokens, Secrets: c.readSecrets(dex.SecretNames(spec)...)}
	for _, a := range agents {
		if a.spec.Ingress.Enabled {
			in.RedirectURIs = append(in.RedirectURIs, c.callback(a.name))
		}
	}
	config, err := dex.Build(in)
	if err != nil {
		return nil, err
	}

	state := c.composeDex(config, cmp.Or(spec.Image, c.settings.Images.Dex))
	if len(config.Problems) > 0 {
		state = failed("ConnectorsLeftOut", xr.Listing(config.Problems, "Dex runs without them."))
	}
	c.need("LoginReady", state)
	return &config, nil
}

func (c *cluster) composeDex(config dex.Config, image string) finding {
	files := map[string]string{dexFile: config.File}
	stored := c.composeConfig(names.DexConfig, files)
	// The client secret goes into the same digest, and so salts the others.
	values := append(c.composeDexValues(config.Values), c.composeGenerated(names.DexClientSecret, ""))
	env := []corev1.EnvVar{secrets.EnvVar(dex.ClientSecretVariable, names.DexClientSecret, names.SecretKeyGenerated)}
	for _, variable := range slices.Sorted(maps.Keys(config.Values)) {
		env = append(env, secrets.EnvVar(variable, names.DexValues, variable))
	}

	volume, mount := mountConfig(names.DexConfig, "config", dexDir)
	data := corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: names.Dex},
	}}
	c.composeDexVolume()
	state := c.composeWorkload(workload{
		name: names.Dex, kind: names.KindDex, port: names.DexPort, user: dexUser,
		containers: []corev1.Container{{
			Name:  "dex",
			Image: image,
			// The image's entrypoint would run the config through a template engine.
			Command:         []string{"dex", "serve", dexDir + "/" + dexFile},
			Env:             append(env, secrets.Env(config.Secrets)...),
			Ports:           []corev1.ContainerPort{{Name: "http", ContainerPort: names.DexPort}},
			ReadinessProbe:  httpProbe("/healthz", names.DexPort, 2),
			Resources:       c.settings.Resources.Login,
			SecurityContext: readOnly(),
			VolumeMounts:    []corev1.VolumeMount{mount, {Name: data.Name, MountPath: dex.DataDir}},
		}},
		volumes:    []corev1.Volume{volume, data},
		configHash: secrets.Digest(stored, append(values, config.Secrets...)),
		exclusive:  true,
	}, true)
	if !maps.Equal(stored, files) {
		state = worst(state, rollingOut(names.Dex))
	}
	return state
}

// composeDexValues returns the values that the cluster holds now, for the
// reason that composeConfig gives.
func (c *cluster) composeDexValues(values map[string]string) []secrets.Value {
	if len(values) == 0 {
		return nil
	}
	secret := &corev1.Secret{TypeMeta: xr.Secret, ObjectMeta: c.meta(names.DexValues), Data: map[string][]byte{}}
	observed := c.Compose(secret).Observed
	var stored []secrets.Value
	for _, variable := range slices.Sorted(maps.Keys(values)) {
		secret.Data[variable] = []byte(values[variable])
		stored = append(stored, secrets.Value{Key: variable, Data: cmp.Or(apikey.Stored(observed, variable), values[variable])})
	}
	return stored
}

// composeDexVolume keeps Dex's signing keys. Its other store that survives a
// restart is the Kubernetes API, for which Crossplane would have to grant roles.
func (c *cluster) composeDexVolume() {
	claim := &corev1.PersistentVolumeClaim{TypeMeta: kindVolume, ObjectMeta: c.meta(names.Dex), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
	// A claim's class cannot change, so the setting applies to new ones only.
	if class := cmp.Or(c.Compose(claim).Observed.String("spec", "storageClassName"), c.settings.DexStorageClassName); class != "" {
		claim.Spec.StorageClassName = &class
	}
}
