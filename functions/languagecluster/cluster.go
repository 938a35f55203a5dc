package languagecluster

import (
	"cmp"
	"errors"
	"time"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
	"github.com/agentfold/agentfold/functions/internal/member"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

// cluster is one pass over a LanguageCluster.
type cluster struct {
	*site

	spec    langop.LanguageClusterSpec
	claimed bool
	status  langop.LanguageClusterStatus
}

func composeCluster(s *site) error {
	owner, err := s.Identity()
	if err != nil {
		return err
	}
	c := &cluster{site: s, claimed: owner.ClaimNamespace != ""}
	if err := s.Composite().Decode(&c.spec, "spec"); err != nil {
		return err
	}
	s.namespace, s.cluster.ID = cmp.Or(owner.ClaimNamespace, owner.ID), owner.ID

	joined := member.Join(s.Pass, s.settings, member.Request{
		Namespace: s.namespace,
		Role:      platform.RoleLanguageCluster,
		Owner:     owner,
		Create:    true,
		Delete:    c.spec.NamespaceDeletionPolicy == "Delete",
	})
	s.need("NamespaceReady", membership(joined))
	if joined.State == member.Held {
		if err := c.composeContents(joined.Namespace); err != nil {
			return err
		}
	}
	c.status.Namespace, c.status.Progress = s.namespace, s.progress()
	s.SetStatus(&c.status)
	return nil
}

func (c *cluster) composeContents(namespace xr.Object) error {
	serving, err := c.decideServing(namespace)
	if err != nil {
		return err
	}
	c.describe(serving)
	models, agents := c.readModels(), c.readAgents()
	c.recheckIfThrottled(len(models.served) + len(agents))

	access := c.composeLedger(serving, namespace)
	live, gatewayErr := c.composeGateway(models)
	dex, dexErr := c.composeLogin(agents)
	c.composePolicies(serving, models, dex)
	c.composeExposure()
	return errors.Join(
		gatewayErr,
		dexErr,
		c.composeCapacity(agents),
		c.reportModels(models, live, access),
		c.composeNotice(names.ClusterInfo, c.cluster),
	)
}

// describe settles what the cluster's own parts and its members must agree on.
func (c *cluster) describe(serving serving) {
	tls := c.spec.Ingress.TLS
	c.cluster.IngressClassName = c.spec.Ingress.ClassName
	c.cluster.PlainHTTP = tls.Enabled != nil && !*tls.Enabled
	c.cluster.TLSSecretName = tls.SecretName
	c.cluster.Confined = serving.confined
	c.cluster.Capped = capped(c.spec.Capacity)
	if !serving.unwelcome {
		c.cluster.Domain = c.spec.Domain
	}
	c.cluster.Login = c.issuer()
}

// recheckIfThrottled keeps edits prompt while Crossplane's circuit breaker drops
// this XR's events. It opens for five minutes after some fifty updates, which
// a few new members and one rollout make. A large cluster costs more to poll.
func (c *cluster) recheckIfThrottled(members int) {
	if c.Throttled() {
		c.RecheckWithin(3*time.Second + time.Duration(members)*50*time.Millisecond)
	}
}

func membership(joined member.Result) finding {
	why := "The namespace " + joined.Why
	switch joined.State {
	case member.Held:
		return fine("Held")
	case member.Contested:
		return failed("NamespaceConflict", why+", and can have only one cluster.")
	case member.Refused:
		return failed("ProtectedNamespace", why+": use another.")
	case member.Missing, member.Terminating:
		return pending("NamespaceUnavailable", why+".")
	default:
		return pending("Joining", "Waiting for the provider to create or label the namespace.")
	}
}
