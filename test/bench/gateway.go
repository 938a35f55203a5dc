package main

import (
	"context"
	"fmt"
	"slices"
)

const connections = 64

func smallCalls(ctx context.Context, b *bench) error {
	f := &field{bench: b, ctx: ctx}
	direct, nginx := f.direct(), f.nginx()
	ours := []*proxy{f.gateway("Agentfold, embedded ledger", setup{}), f.gateway("Agentfold on Valkey", setup{valkey: true})}
	w := chat.call(1000)

	if title := "1 KB chat, 64 connections"; b.wants(title) {
		all := slices.Concat([]*proxy{nginx}, ours, []*proxy{
			f.gateway("Agentfold, embedded ledger, 1,000 tenants", setup{tenants: 1000}),
			f.gateway("Agentfold on Valkey, 1,000 tenants", setup{valkey: true, tenants: 1000}),
		})
		if err := f.throughput(title, w, all...); err != nil {
			return err
		}
	}
	if title := "1 KB chat, one connection"; b.wants(title) {
		if err := f.latency(title, w, append([]*proxy{direct, nginx}, ours...)...); err != nil {
			return err
		}
	}
	if title := "Other gateways, and the whole pod"; b.wants(title) {
		pod := f.gateway("Agentfold on Valkey before LiteLLM", setup{valkey: true, behind: f.liteLLM()})
		others := []*proxy{nginx, ours[0], f.portkey(), f.liteLLM(), pod}
		if err := f.throughput(title+": 64 connections", w, others...); err != nil {
			return err
		}
		return f.latency(title+": one connection", w, append([]*proxy{direct}, others...)...)
	}
	return nil
}

// throughput prints calls a second. The first proxy is nginx.
func (f *field) throughput(title string, w workload, proxies ...*proxy) error {
	samples, err := f.measure(w, connections, proxies...)
	if err != nil {
		return err
	}
	t := newTable(title, "", "calls/s", "of nginx", "CPU µs a call", "peak MB")
	for i, s := range samples {
		t.add("%s|%.0f|%.3f|%d|%.0f", proxies[i].name, s.perSecond, s.perSecond/samples[0].perSecond, s.cpu.Microseconds(), peakMB(proxies[i].pids...))
	}
	t.print()
	return nil
}

// latency prints what each proxy adds to a call. The first is none, the second nginx.
func (f *field) latency(title string, w workload, proxies ...*proxy) error {
	samples, err := f.measure(w, 1, proxies...)
	if err != nil {
		return err
	}
	t := newTable(title, "", "p50 µs", "added µs", "times nginx's")
	for i, s := range samples {
		added := s.p50 - samples[0].p50
		t.add("%s|%d|%d|%.1f", proxies[i].name, s.p50.Microseconds(), added.Microseconds(), float64(added)/float64(samples[1].p50-samples[0].p50))
	}
	t.print()
	return nil
}

func payloads(ctx context.Context, b *bench) error {
	f := &field{bench: b, ctx: ctx}
	nginx, ours := f.nginx(), f.gateway("Agentfold with large payloads", setup{})
	type named struct {
		title string
		workload
	}
	cases := []named{{"2 MB embeddings reply", embeddings()}}
	for _, a := range apis {
		cases = append(cases, named{"400 KB prompt, " + a.name, a.call(400_000)})
	}
	for _, a := range apis {
		cases = append(cases, named{fmt.Sprintf("%d-event stream, %s", streamEvents, a.name), a.stream()})
	}
	cases = append(cases, named{fmt.Sprintf("%d events in one write, chat", streamEvents), chat.burst()})

	t := newTable("Large payloads, 64 connections", "", "nginx calls/s", "Agentfold calls/s", "of nginx", "nginx CPU µs", "Agentfold CPU µs")
	for _, c := range cases {
		if !b.wants(c.title) {
			continue
		}
		s, err := f.measure(c.workload, connections, nginx, ours)
		if err != nil {
			return err
		}
		t.add("%s|%.0f|%.0f|%.2f|%d|%d", c.title, s[0].perSecond, s[1].perSecond, s[1].perSecond/s[0].perSecond, s[0].cpu.Microseconds(), s[1].cpu.Microseconds())
	}
	t.print()
	return nil
}
