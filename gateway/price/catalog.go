package price

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Catalog is the models that a gateway knows at one moment. It never changes.
type Catalog struct {
	models map[string]*Model
	// patterns have a star in their names. The longest comes first.
	patterns []*Model
}

// NewCatalog indexes models. Of two with one name, the later counts.
func NewCatalog(models ...*Model) *Catalog {
	c := &Catalog{models: make(map[string]*Model, len(models))}
	for _, m := range models {
		c.models[m.Name] = m
	}
	for _, m := range c.Models() {
		if strings.Contains(m.Name, "*") {
			c.patterns = append(c.patterns, m)
		}
	}
	slices.SortStableFunc(c.patterns, func(a, b *Model) int { return cmp.Compare(len(b.Name), len(a.Name)) })
	return c
}

// Find returns the model that serves a name, or nil. A model such as "openai/*"
// serves every name that it matches, at its one price.
func (c *Catalog) Find(name []byte) *Model {
	if m := c.models[string(name)]; m != nil {
		return m
	}
	for _, m := range c.patterns {
		if Match(m.Name, string(name)) {
			return m
		}
	}
	return nil
}

// Models returns every model, by name.
func (c *Catalog) Models() []*Model {
	return slices.SortedFunc(maps.Values(c.models), func(a, b *Model) int { return cmp.Compare(a.Name, b.Name) })
}

// Match reports whether a name equals a pattern, in which the first star stands
// for any text.
func Match(pattern, name string) bool {
	prefix, suffix, star := strings.Cut(pattern, "*")
	if !star {
		return pattern == name
	}
	return strings.HasPrefix(name, prefix) && strings.HasSuffix(name[len(prefix):], suffix)
}
