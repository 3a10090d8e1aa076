package search

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxTerms = 16
	maxHits  = 4096 // of one term in one file
)

// A term is one thing that a line can hold: a word of the question, all of it, or a pattern.
type term struct {
	spellings [][]byte // with ASCII in lower case
	pattern   *regexp.Regexp
}

const stopWords = " a an and are as at be by can code do does file files find for from how i if in is it of on or our repository show that the there this to we what when where which who why with "

// terms splits a question. The whole of it counts too, so that an exact text comes first.
func terms(question string) []term {
	var words, common []string
	for _, word := range strings.FieldsFunc(question, func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
	}) {
		if strings.Contains(stopWords, " "+strings.ToLower(word)+" ") {
			common = append(common, word)
		} else {
			words = append(words, pieces(word)...)
		}
	}
	if words == nil {
		words = common
	}
	if len(words) > 1 {
		for i, word := range words {
			words[i] = stem(word)
		}
	}
	var all []term
	seen := map[string]bool{}
	for _, word := range append([]string{strings.TrimSpace(question)}, words...) {
		if lower := strings.ToLower(word); !seen[lower] && len(all) < maxTerms {
			seen[lower] = true
			first, size := utf8.DecodeRuneInString(lower)
			var t term
			for _, spelling := range []string{word, lower, strings.ToUpper(word), string(unicode.ToUpper(first)) + lower[size:]} {
				if folded := fold(nil, []byte(spelling)); !slices.ContainsFunc(t.spellings, func(other []byte) bool { return bytes.Equal(other, folded) }) {
					t.spellings = append(t.spellings, folded)
				}
			}
			all = append(all, t)
		}
	}
	return all
}

// pieces cuts a run of a script that has no spaces into pairs of characters.
func pieces(word string) []string {
	unspaced := func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) }
	runes := []rune(word)
	if len(runes) < 3 || !slices.ContainsFunc(runes, unspaced) {
		return []string{word}
	}
	found := strings.FieldsFunc(word, unspaced)
	for i := range runes[1:] {
		if unspaced(runes[i]) && unspaced(runes[i+1]) {
			found = append(found, string(runes[i:i+2]))
		}
	}
	return found
}

// stem drops an English ending, so that "validated" finds "validate" and "validation".
func stem(word string) string {
	for _, ending := range []string{"ies", "ied", "ing", "ion", "ed", "es", "s", "e"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= 4 {
			return rest
		}
	}
	return word
}

// fold returns text with ASCII in lower case, eight bytes at a time. Every offset stays as it is.
func fold(into, text []byte) []byte {
	into = slices.Grow(into[:0], len(text)+8)[:len(text)+8]
	copy(into, text)
	const ones = 0x0101010101010101
	for rest := into; len(rest) >= 8; rest = rest[8:] {
		x := binary.LittleEndian.Uint64(rest)
		low := x & (0x7f * ones)
		capitals := (low + (0x80-'A')*ones) &^ (low + (0x80-'Z'-1)*ones) &^ x & (0x80 * ones)
		binary.LittleEndian.PutUint64(rest, x|capitals>>2)
	}
	return into[:len(text)]
}

// find calls hit with an offset in each line that holds the term.
func (t term) find(text, folded []byte, hit func(offset int)) {
	each := func(index func(from int) int) {
		for from, n := 0, 0; from < len(text) && n < maxHits; n++ {
			i := index(from)
			if i < 0 {
				return
			}
			hit(from + i)
			end := bytes.IndexByte(text[from+i:], '\n')
			if end < 0 {
				return
			}
			from += i + end + 1
		}
	}
	if t.pattern != nil {
		each(func(from int) int { return append(t.pattern.FindIndex(text[from:]), -1)[0] })
	}
	for _, spelling := range t.spellings {
		each(func(from int) int { return bytes.Index(folded[from:], spelling) })
	}
}
