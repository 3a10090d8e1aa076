package search

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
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

// terms splits a question. The first term is the whole of it, so that an exact text is the best match.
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
	into = slices.Grow(into[:0], len(text))[:len(text)]
	const ones = 0x0101010101010101
	i := 0
	for ; i+8 <= len(text); i += 8 {
		x := binary.LittleEndian.Uint64(text[i : i+8])
		low := x & (0x7f * ones)
		capitals := (low + (0x80-'A')*ones) &^ (low + (0x80-'Z'-1)*ones) &^ x & (0x80 * ones)
		binary.LittleEndian.PutUint64(into[i:i+8], x|capitals>>2)
	}
	for ; i < len(text); i++ {
		if into[i] = text[i]; 'A' <= text[i] && text[i] <= 'Z' {
			into[i] += 'a' - 'A'
		}
	}
	return into
}

// patternTerm is a regular expression for one line. Only the lines that hold what it cannot do without are shown to it.
func patternTerm(text string) (term, error) {
	pattern, err := regexp.Compile(text)
	if err != nil {
		return term{}, err
	}
	tree, _ := syntax.Parse(text, syntax.Perl) // it has compiled
	t := term{pattern: pattern}
	for _, literal := range needed(tree) {
		t.spellings = append(t.spellings, fold(nil, []byte(literal)))
	}
	if t.spellings == nil {
		t.spellings = [][]byte{nil}
	}
	return t, nil
}

// needed returns texts of which each match holds one, or nil.
func needed(re *syntax.Regexp) (texts []string) {
	shortest := func(texts []string) int {
		if texts == nil {
			return 0
		}
		return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
	}
	switch re.Op {
	case syntax.OpLiteral:
		if text := string(re.Rune); re.Flags&syntax.FoldCase == 0 || len(text) == len(re.Rune) {
			return []string{text}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, sub := range re.Sub {
			if found := needed(sub); shortest(found) > shortest(texts) {
				texts = found
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			found := needed(sub)
			if texts = append(texts, found...); found == nil || len(texts) > maxTerms {
				return nil
			}
		}
	}
	return texts
}

// frequent has the bytes of source text, the most common first.
const frequent = " etarsonicl\t\ndupm0f,()g.h_/b=xv\"y"

// find calls hit with an offset in each line that holds the term.
func (t term) find(text, folded []byte, hit func(offset int)) {
	for _, spelling := range t.spellings {
		// Jumping from one to the next of its rarest byte is several times faster than bytes.Index.
		rare := 0
		for i, c := range spelling {
			if uint(strings.IndexByte(frequent, c)) > uint(strings.IndexByte(frequent, spelling[rare])) {
				rare = i
			}
		}
		for at, hits := 0, 0; at+max(len(spelling), 1) <= len(text) && hits < maxHits; at++ {
			if len(spelling) > 0 {
				skip := bytes.IndexByte(folded[at+rare:], spelling[rare])
				if at += skip; skip < 0 {
					break
				} else if folded[at] != spelling[0] || !bytes.HasPrefix(folded[at:], spelling) {
					continue
				}
			}
			line, _, _ := bytes.Cut(text[at:], []byte("\n"))
			if t.pattern == nil || t.pattern.Match(bytes.TrimSuffix(text[bytes.LastIndexByte(text[:at], '\n')+1:at+len(line)], []byte("\r"))) {
				hit(at)
				hits++
			}
			at += len(line)
		}
	}
}
