package mysqltest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset"
)

// textThemes has pieces of text that collations tell apart, or take as one, in ways of their
// own: by case, accent, expansion, contraction, padding, or not at all.
var textThemes = [][]string{
	strings.Split("a|A|b|z|Z|1|-|_|%|\\|~|`|[| | |  |\t|\x00|\x7f|\u00a0|\u00ad|\u200b|\u3000", "|"),
	strings.Fields("a A ä Ä å Å á æ Æ ae AE aa Aa AA o ö ø oe œ u ü ue y s S ss ß ẞ ſ ﬁ fi e é É e\u0301 \u0301 \u0308 ÿ µ ð þ th w v"),
	strings.Fields("c C h H ch Ch CH cH č Č d z Z ž Ž dž Dž ǆ l L ll Ll j lj nj n ñ ny i I ı İ y r ř š ł · l· a á - ."),
	strings.Fields("c s cs ccs Cs CS d z dz dzs ddz ddzs DZS g y gy ggy ly lly ty sz ssz zs zzs ö ő ü ű"),
	strings.Fields("a ă â ầ ằ e ê ế ê\u0304 o ơ ô ớ u ư ǖ m n đ d \u0300 \u0301 \u0302 \u0303 \u0304 \u0306 \u031b \u0323 \u030c"),
	strings.Fields("е ё Е Ё и й Й и\u0306 \u0306 і ї ґ г ў у ь я α ά Α σ ς Σ ω a z"),
	strings.Fields("あ ア ｱ ぁ か カ が ガ か\u3099 は ぱ ー ｰ ゝ ゞ ヽ ヾ \u3099 ゛ っ つ ん ヴ 亜 髙 Ⅰ ⅰ ∵ 々 ａ Ａ a \\ ¥ ‾ ～ 〜"),
	strings.Fields("一 ㊀ 丁 乙 七 重 庆 重庆 沈 阳 沈阳 藏 文 藏文 虫 兀 嗀 𠀀 가 ㉮ 각 갴 갵 갂 갘 \u1100 \u1161 ａ Ａ a A ā 😀 😁 𐐀 𐐨 \ufffd \ue000"),
	strings.Fields("ก ข ฮ ฤ เ แ ไ า ั ำ ํ ่ ้ ๋ ็ ์ ๆ ฯ ๑ a e ` y ~ 1 ເ ກ"),
	strings.Fields("ا آ أ \u0653 \u0654 ی ي ک ك ه ة \u064e \u200c \u200d א ב ך כ ա Ա ( ) ა ბ \u0dd9 \u0dcf \u0dca \u0fb2 \u0f71 \u0f80 \u0cc6 \u0cc2 \u0cd5"),
}

// TextSource makes texts that are hard to compare.
type TextSource struct {
	random *rand.Rand
	themes [][]string
	set    *charset.Charset
}

// NewTextSource uses only the pieces of text that a character set has.
func NewTextSource(random *rand.Rand, set *charset.Charset) *TextSource {
	s := &TextSource{random: random, set: set}
	for _, theme := range textThemes {
		if kept := slices.DeleteFunc(slices.Clone(theme), func(piece string) bool { return !s.has(piece) }); len(kept) > 5 {
			s.themes = append(s.themes, kept)
		}
	}
	return s
}

func (s *TextSource) has(text string) bool {
	encoded, _ := s.set.Encode(nil, text)
	exact, _ := s.set.DecodeExact(nil, encoded)
	_, valid := s.set.Decode(nil, encoded)
	return valid && string(exact) == text
}

// Similar returns n texts, each a small change to the one before.
func (s *TextSource) Similar(n int) (texts []string) {
	theme := s.themes[s.random.IntN(len(s.themes))]
	var pieces []string
	for range s.random.IntN(5) {
		pieces = append(pieces, s.piece(theme))
	}
	for range n {
		texts = append(texts, strings.Join(pieces, ""))
		at := s.random.IntN(len(pieces) + 1)
		switch change := s.random.IntN(8); {
		case change == 0:
			pieces = append(pieces, " ")
		case change == 1 || at == len(pieces):
			pieces = slices.Insert(pieces, at, s.piece(theme))
		case change == 2:
			pieces = slices.Delete(pieces, at, at+1)
		case change == 3 && s.has(strings.ToUpper(pieces[at])):
			pieces[at] = strings.ToUpper(pieces[at])
		case change < 6: // Pieces that are alike are listed together.
			pieces[at] = theme[(slices.Index(theme, pieces[at])+1+s.random.IntN(2))%len(theme)]
		default:
			pieces[at] = s.piece(theme)
		}
	}
	return texts
}

func (s *TextSource) piece(theme []string) string {
	switch s.random.IntN(10) {
	case 0:
		return s.themes[0][s.random.IntN(len(s.themes[0]))]
	case 1:
		for range 50 {
			r := s.random.Int32N([]rune{0x80, 0x600, 0x3400, 0x10000, 0x30000, utf8.MaxRune}[s.random.IntN(6)])
			if utf8.ValidRune(r) && s.has(string(r)) {
				return string(r)
			}
		}
	}
	return theme[s.random.IntN(len(theme))]
}
