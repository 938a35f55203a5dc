package network

import (
	"errors"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/functions/internal/netpol"
)

const https = 443

// The ranges that are not the internet. Link-local ones hold a cloud's metadata
// service; the others hold pods, nodes and the company's network.
var (
	linkLocal = []string{"169.254.0.0/16", "fe80::/10", "fd00:ec2::/32"}
	private   = []string{"10.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7", "fe80::/10"}
)

var defaultPorts = map[string]int32{"http": 80, "https": https, "ldap": 389, "ldaps": 636}

var errConfinedEndpoint = errors.New("inside an isolated Tenant, a claim reaches only this namespace and public addresses on port 443")

// Outbound returns the egress rules of a pod that calls public APIs over HTTPS,
// and these endpoints. A host name's address is unknown here, so its port is
// opened to private addresses too.
func (t *Translator) Outbound(endpoints []*url.URL) []networkingv1.NetworkPolicyEgressRule {
	servers := map[string]*url.URL{}
	for _, u := range endpoints {
		servers[u.Scheme+"://"+u.Host] = u
	}

	var rules []networkingv1.NetworkPolicyEgressRule
	anyAddress := map[int32]bool{}
	for _, server := range slices.Sorted(maps.Keys(servers)) {
		host, port := strings.ToLower(strings.TrimSuffix(servers[server].Hostname(), ".")), portOf(servers[server])
		ip, err := netip.ParseAddr(host)
		literal := err == nil
		switch service := serviceOf(host); {
		case host == "localhost" || ip.IsLoopback() || port == 0:
		case !literal && service != nil:
			if pods, spec := t.pods(server, langop.NetworkPeer{Service: service}); pods != nil {
				rules = append(rules, egress(policyPorts([]langop.NetworkPort{{Port: port}}, spec), *pods))
			}
		case t.Confined:
			if port != https || literal && within(private, ip) {
				t.ok(server, errConfinedEndpoint)
			}
		case literal:
			ip = ip.Unmap().WithZone("")
			block := &networkingv1.IPBlock{CIDR: netip.PrefixFrom(ip, ip.BitLen()).String()}
			rules = append(rules, egress(netpol.TCP(port), networkingv1.NetworkPolicyPeer{IPBlock: block}))
		default:
			anyAddress[port] = true
		}
	}
	if !anyAddress[https] {
		rules = append(rules, egress(netpol.TCP(https), allBut(private)...))
	}
	if len(anyAddress) > 0 {
		rules = append(rules, egress(netpol.TCP(slices.Sorted(maps.Keys(anyAddress))...), allBut(linkLocal)...))
	}
	return rules
}

// Public adds to Outbound the ports of endpoints that must have public addresses.
func (t *Translator) Public(endpoints []*url.URL) []networkingv1.NetworkPolicyEgressRule {
	var ports []int32
	for _, u := range endpoints {
		if port := portOf(u); port != https && port != 0 && (!t.Confined || t.ok(u.Host, errConfinedEndpoint)) {
			ports = append(ports, port)
		}
	}
	if len(ports) == 0 {
		return nil
	}
	slices.Sort(ports)
	return []networkingv1.NetworkPolicyEgressRule{egress(netpol.TCP(slices.Compact(ports)...), allBut(private)...)}
}

// portOf returns zero for a port that nothing can dial.
func portOf(u *url.URL) int32 {
	if u.Port() == "" {
		return defaultPorts[u.Scheme]
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil {
		return 0
	}
	return int32(port)
}

// serviceOf returns the Service that host names: name, name.namespace.svc, or
// that with the cluster's domain. name.namespace could as well be a public host.
func serviceOf(host string) *langop.ServiceReference {
	switch labels := strings.Split(strings.TrimSuffix(host, ".cluster.local"), "."); {
	case len(labels) == 1:
		return &langop.ServiceReference{Name: labels[0]}
	case len(labels) == 3 && labels[2] == "svc":
		return &langop.ServiceReference{Name: labels[0], Namespace: labels[1]}
	}
	return nil
}

func within(blocks []string, ip netip.Addr) bool {
	return slices.ContainsFunc(blocks, func(block string) bool { return netip.MustParsePrefix(block).Contains(ip.Unmap()) })
}

func allBut(blocks []string) []networkingv1.NetworkPolicyPeer {
	v4, v6 := &networkingv1.IPBlock{CIDR: "0.0.0.0/0"}, &networkingv1.IPBlock{CIDR: "::/0"}
	for _, block := range blocks {
		family := v4
		if strings.Contains(block, ":") {
			family = v6
		}
		family.Except = append(family.Except, block)
	}
	return []networkingv1.NetworkPolicyPeer{{IPBlock: v4}, {IPBlock: v6}}
}
