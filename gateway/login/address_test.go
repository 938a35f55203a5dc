package login

import (
	"errors"
	"math/rand/v2"
	"net/netip"
	"testing"
)

// These tests call the check alone. None of their addresses is dialled.

func TestReach(t *testing.T) {
	for kind, c := range map[string]struct {
		public, private bool
		addresses       []string
	}{
		"public": {true, true, []string{"8.8.8.8", "172.32.0.1", "100.128.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"}},
		"private": {false, true, []string{
			"127.0.0.1", "127.9.9.9", "::1", "10.96.0.1", "172.16.0.1", "192.168.1.1", "100.64.0.1", "198.19.0.1", "240.0.0.1",
			"34.118.224.1", "fd12::1", "fd12::1%eth0", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::a00:1",
		}},
		"never": {false, false, []string{
			"169.254.169.254", "169.254.170.2", "::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe", "::a9fe:a9fe", "2002:a9fe:a9fe::",
			"fe80::1", "fe80::1%eth0", "fd00:ec2::254", "fd00:ec2::254%eth0", "fd20:ce::254", "100.100.100.200", "168.63.129.16",
			"192.0.0.192", "0.0.0.0", "0.1.2.3", "::", "224.0.0.1", "ff02::1", "255.255.255.255",
		}},
	} {
		for _, address := range c.addresses {
			for reach, want := range map[Reach]bool{Public: c.public, Private: c.private} {
				if err := reach.check(netip.MustParseAddr(address)); (err == nil) != want || !want && !errors.Is(err, ErrAddress) {
					t.Errorf("%s address %s, reach %d: got %v", kind, address, reach, err)
				}
			}
		}
	}
}

func TestNoIPv6SpellingWidensReach(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		n := random.Uint32()
		ip := netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)})
		for _, prefix := range []string{"::ffff:", "64:ff9b::", "64:ff9b:1::", "::ffff:0:", "::"} {
			for _, reach := range []Reach{Public, Private} {
				if wrapped := netip.MustParseAddr(prefix + ip.String()); reach.check(ip) != nil && reach.check(wrapped) == nil {
					t.Fatalf("reach %d refuses %s but allows %s", reach, ip, wrapped)
				}
			}
		}
	}
}

func TestClusterNames(t *testing.T) {
	for host, want := range map[string]string{
		"login.example.com":                     "login.example.com.",
		"login.example.com.":                    "login.example.com.",
		"valkey.agentfold-system":               "valkey.agentfold-system.",
		"2606:4700::1111":                       "2606:4700::1111",
		"kubernetes":                            "",
		"kubernetes.default.svc":                "",
		"Kubernetes.default.SVC.cluster.LOCAL.": "",
	} {
		if got, err := Public.name(host); got != want || errors.Is(err, ErrAddress) != (want == "") {
			t.Errorf("Public.name(%q) = %q, %v; want %q", host, got, err, want)
		}
		if got, err := Private.name(host); got != host || err != nil {
			t.Errorf("Private.name(%q) = %q, %v", host, got, err)
		}
	}
}
