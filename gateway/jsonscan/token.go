package jsonscan

import (
	"bytes"
	"fmt"
)

// peek moves past space and returns the next byte, or zero at the end.
func (s *Scanner) peek() byte {
	for ; s.pos < len(s.data); s.pos++ {
		if c := s.data[s.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *Scanner) expected(what string) {
	if s.err == nil {
		s.Fail(fmt.Errorf("expected %s at byte %d", what, s.pos))
	}
}

// open enters an object or array, and reports whether it has anything in it.
func (s *Scanner) open(closer byte) bool {
	s.pos++
	if s.peek() == closer {
		s.pos++
		return false
	}
	if s.depth++; s.depth > MaxDepth {
		s.Fail(fmt.Errorf("it is nested more than %d deep", MaxDepth))
		return false
	}
	return true
}

// next moves past a comma and returns true, or leaves the object or array.
func (s *Scanner) next(closer byte) bool {
	switch s.peek() {
	case ',':
		s.pos++
		return true
	case closer:
		s.pos++
		s.depth--
	default:
		s.expected("a comma or " + string(closer))
	}
	return false
}

// key consumes a key and its colon, and returns the key with its quotes.
func (s *Scanner) key() []byte {
	if s.peek() != '"' {
		s.expected("a key in double quotes")
		return nil
	}
	key := s.quoted()
	if s.peek() != ':' {
		s.expected("a colon")
		return nil
	}
	s.pos++
	return key
}

// quoted consumes the string at the cursor and returns it with its quotes.
func (s *Scanner) quoted() []byte {
	start := s.pos
	end := closingQuote(s.data, start+1)
	if end < 0 {
		s.expected("an end to the string")
		return nil
	}
	s.pos = end + 1
	return s.data[start:s.pos]
}

// closingQuote returns the index of the first quote in p[from:] that is not
// escaped, or -1. The byte at from must not be an escaped one.
func closingQuote(p []byte, from int) int {
	for {
		i := bytes.IndexByte(p[from:], '"')
		if i < 0 {
			return -1
		}
		if !endsInEscape(p[from : from+i]) {
			return from + i
		}
		from += i + 1
	}
}

// endsInEscape reports whether p ends in an odd number of backslashes.
func endsInEscape(p []byte) (odd bool) {
	for i := len(p) - 1; i >= 0 && p[i] == '\\'; i-- {
		odd = !odd
	}
	return odd
}

func (s *Scanner) number() {
	s.accept('-', '-')
	if !s.accept('0', '0') {
		s.digits()
	}
	if s.accept('.', '.') {
		s.digits()
	}
	if s.accept('e', 'E') {
		s.accept('+', '-')
		s.digits()
	}
}

// accept consumes the next byte if it is a or b.
func (s *Scanner) accept(a, b byte) bool {
	if s.pos == len(s.data) || s.data[s.pos] != a && s.data[s.pos] != b {
		return false
	}
	s.pos++
	return true
}

func (s *Scanner) digits() {
	start := s.pos
	for s.pos < len(s.data) && s.data[s.pos]-'0' <= 9 {
		s.pos++
	}
	if s.pos == start {
		s.expected("a digit")
	}
}

func (s *Scanner) literal() {
	rest := s.data[s.pos:]
	for _, word := range [...]string{"null", "true", "false"} {
		if len(rest) >= len(word) && string(rest[:len(word)]) == word {
			s.pos += len(word)
			return
		}
	}
	s.expected("a value")
}
