package jsonscan

import (
	"bytes"
	"slices"
)

const (
	// maxWord is the longest string that a Skimmer can look for.
	maxWord = 32
	// maxKept bounds a Skimmer's memory. Past it, Object is not valid JSON.
	maxKept = 256 << 10
)

// Skimmer keeps chosen top-level members of a JSON object that goes by in
// pieces, cut anywhere, and forgets the rest. It trusts its input to be valid
// and its keys to be written without escapes. Call Reset first.
type Skimmer struct {
	keys    []string
	counted string
	count   int64
	kept    []byte

	depth    int // of objects alone: no array holds a key
	inString bool
	escaped  bool
	word     []byte // the start of the present string

	keeping bool
	start   int // of the present member in kept
	nesting int // within the present member
}

// Reset starts on a document. The Skimmer will keep the members named by keys,
// and count the strings, at any depth, that equal counted.
func (k *Skimmer) Reset(keys []string, counted string) {
	*k = Skimmer{keys: keys, counted: counted, kept: append(k.kept[:0], '{'), word: k.word[:0]}
}

// Feed takes the next piece of the document.
func (k *Skimmer) Feed(p []byte) {
	for len(p) > 0 {
		var n int
		switch {
		case k.keeping && k.inString:
			n = k.readString(p)
			k.keep(p[:n])
		case k.keeping:
			n = k.readKept(p)
		case k.inString:
			n = k.readString(p)
		default:
			n = k.readGap(p)
		}
		p = p[n:]
	}
}

// Object returns the members that were kept in full, as a JSON object. It is
// valid until the next Feed.
func (k *Skimmer) Object() []byte {
	if k.keeping {
		return append(k.kept[:k.start:k.start], '}')
	}
	k.kept = slices.Grow(k.kept, 1)
	return append(k.kept, '}')
}

// Count returns the number of counted strings so far.
func (k *Skimmer) Count() int64 { return k.count }

// readGap reads up to the inside of the next string.
func (k *Skimmer) readGap(p []byte) int {
	if i := bytes.IndexByte(p, '"'); i >= 0 {
		p = p[:i+1]
		k.inString, k.word = true, k.word[:0]
	}
	// An embedding is one long gap, which vector instructions count quickly.
	if len(p) > 64 {
		k.depth += bytes.Count(p, []byte("{")) - bytes.Count(p, []byte("}"))
		return len(p)
	}
	for _, c := range p {
		switch c {
		case '{':
			k.depth++
		case '}':
			k.depth--
		}
	}
	return len(p)
}

// readString reads up to and including the present string's closing quote.
func (k *Skimmer) readString(p []byte) int {
	from := 0
	if k.escaped {
		from = 1
	}
	end := closingQuote(p, from)
	text := p
	if end >= 0 {
		text = p[:end]
	}
	k.word = append(k.word, text[:min(len(text), maxWord+1-len(k.word))]...)
	if end < 0 {
		k.escaped = endsInEscape(p[from:])
		return len(p)
	}
	k.inString, k.escaped = false, false
	if k.counted != "" && string(k.word) == k.counted {
		k.count++
	}
	if k.depth == 1 && !k.keeping {
		k.consider()
	}
	return end + 1
}

// consider starts keeping if the string just read has a chosen name. Whether it
// is a key shows later.
func (k *Skimmer) consider() {
	for _, key := range k.keys {
		if key != string(k.word) {
			continue
		}
		k.keeping, k.start, k.nesting = true, len(k.kept), -1
		if len(k.kept) > 1 {
			k.keep([]byte(","))
		}
		k.keep([]byte(`"`))
		k.keep(k.word)
		k.keep([]byte(`"`))
	}
}

// readKept reads a chosen member up to its end, or to the inside of a string.
func (k *Skimmer) readKept(p []byte) int {
	for i, c := range p {
		switch {
		case c <= ' ':
		case k.nesting < 0 && c == ':':
			k.nesting = 0
		case k.nesting < 0:
			// It was a value that happens to spell a chosen name.
			k.keeping, k.kept = false, k.kept[:k.start]
			return i
		case k.nesting == 0 && (c == ',' || c == '}'):
			k.keeping = false
			k.keep(p[:i])
			return i
		case c == '{' || c == '[':
			k.nesting++
		case c == '}' || c == ']':
			k.nesting--
		case c == '"':
			k.inString, k.word = true, k.word[:0]
			k.keep(p[:i+1])
			return i + 1
		}
	}
	k.keep(p)
	return len(p)
}

func (k *Skimmer) keep(p []byte) {
	k.kept = append(k.kept, p[:min(len(p), maxKept-len(k.kept))]...)
}
