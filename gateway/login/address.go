package login

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// ErrAddress means that an issuer led to an address that is out of Reach.
var ErrAddress = errors.New("the address is not allowed")

// Reach is where an issuer may have the gateway connect.
type Reach int

const (
	// Public is the internet.
	Public Reach = iota
	// Private adds loopback, private networks and the cluster's Services. It
	// does not add link-local addresses, or a cloud's metadata service.
	Private
)

var (
	// forbidden is what netip counts as global, though no issuer can be there.
	forbidden = prefixes(
		"0.0.0.0/8",
		"100.100.100.200/32", // Alibaba's metadata service
		"168.63.129.16/32",   // Azure's host agent
		"192.0.0.0/24",       // protocol assignments, and Oracle's metadata service
		"fd00:ec2::/32",      // AWS's metadata and pod identity services
		"fd20:ce::254/128",   // Google's metadata service
		// Each of these wraps an IPv4 address, which could be any of the above.
		"::/96", "::ffff:0:0:0/96", "64:ff9b:1::/48", "2001::/32", "2002::/16",
	)

	// internal is what clusters use for pods and Services besides private ranges.
	internal = prefixes("100.64.0.0/10", "198.18.0.0/15", "240.0.0.0/4", "fec0::/10",
		"34.118.224.0/20", // GKE's Services
	)

	// nat64 is how an IPv6-only cluster reaches IPv4, so what it wraps is judged.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

func prefixes(texts ...string) (list []netip.Prefix) {
	for _, text := range texts {
		list = append(list, netip.MustParsePrefix(text))
	}
	return list
}

// check says why ip is out of reach, if it is.
func (r Reach) check(ip netip.Addr) error {
	ip = ip.WithZone("").Unmap()
	if nat64.Contains(ip) {
		ip, _ = netip.AddrFromSlice(ip.AsSlice()[12:])
	}
	holds := func(p netip.Prefix) bool { return p.Contains(ip) }
	switch {
	case !ip.IsLoopback() && (!ip.IsGlobalUnicast() || slices.ContainsFunc(forbidden, holds)):
		return fmt.Errorf("%w: %s is link-local or reserved", ErrAddress, ip)
	case r == Public && (ip.IsLoopback() || ip.IsPrivate() || slices.ContainsFunc(internal, holds)):
		return fmt.Errorf("%w: %s is private", ErrAddress, ip)
	}
	return nil
}

// name returns the name to resolve for host. A Service can have an address that
// looks public, so the Public reach refuses cluster names, and ends every other
// with a dot, which keeps the pod's search domains from completing it to one.
func (r Reach) name(host string) (string, error) {
	if _, notAnAddress := netip.ParseAddr(host); r == Private || notAnAddress == nil {
		return host, nil
	}
	host = strings.ToLower(strings.TrimSuffix(host, ".")) + "."
	if strings.HasSuffix(host, ".svc.") || strings.HasSuffix(host, ".local.") || strings.Count(host, ".") == 1 {
		return "", fmt.Errorf("%w: %s is a name inside the cluster", ErrAddress, host)
	}
	return host, nil
}
