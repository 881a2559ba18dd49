package expr

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	vitess "github.com/dolthub/vitess/go/mysql"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// JSONValueOptions are the clauses of JSON_VALUE. The zero value has none.
type JSONValueOptions struct {
	Returning *CastTarget
	// OnEmpty is for a path that finds nothing. OnError is for one that finds several values,
	// a value that does not fit the type, and text that is not JSON.
	OnEmpty, OnError JSONResponse
}

// JSONResponse is what ON EMPTY or ON ERROR asks for: an error, a constant default, or NULL if neither is set.
type JSONResponse struct {
	Error   bool
	Default *Expr
}

// MySQL's numbers for the errors of JSON_VALUE.
const errNoJSONValue, errManyJSONValues = 3966, 3967

// JSONValue binds JSON_VALUE(document, path …).
func (env *Env) JSONValue(document, path *Expr, options JSONValueOptions) (*Expr, error) {
	return env.bind("json_value", []*Expr{document, path}, options.bind)
}

// jsonValueCall is a bound JSON_VALUE.
type jsonValueCall struct {
	env *Env
	// target is the type as RETURNING wrote it, which gives the length limit of a string. to is the result's type.
	target           CastTarget
	to               sqltype.Type
	onEmpty, onError JSONResponse
}

func (o JSONValueOptions) bind(s callSite) *Expr {
	isText, newPaths := s.takesDocument(0), s.pathsAt(1, 1)
	call := &jsonValueCall{env: s.env, target: CastTarget{Name: "char", Length: 512, Scale: -1}}
	if o.Returning != nil {
		call.target = *o.Returning
		call.target.Name = strings.ToLower(call.target.Name)
	}
	call.to = s.returnedType(call.target)
	call.onEmpty, call.onError = call.response(s, o.OnEmpty), call.response(s, o.OnError)
	// Equal compares calls by their arguments, so the defaults must be among those.
	s.args = append(s.args, call.onEmpty.Default, call.onError.Default)
	s.variant = fmt.Sprint(call.target, o.OnEmpty.Error, o.OnError.Error)
	return s.takingNulls().perRowWithState(call.to, func() rowFunc {
		p := newPaths()
		return func(v *rowArgs) (sqltype.Value, error) {
			if v.at(0).IsNull() || v.at(1).IsNull() {
				return sqltype.NullValue, nil
			}
			if err := p.read(v); err != nil {
				return sqltype.NullValue, err
			}
			document, err := v.at(0), error(nil)
			if isText {
				if document, err = parseJSON(v); err != nil {
					return call.onError.respond(func() error { return err })
				}
			}
			if p.found, err = p.paths[0].Find(v.env.Context, p.found[:0], jsontext.Document(document.Text)); err != nil {
				return sqltype.NullValue, err
			}
			return call.result(p.found)
		}
	})
}

func (s callSite) returnedType(target CastTarget) sqltype.Type {
	t := target.cast(s.subcall(s.name, null())).Type
	switch {
	case !t.IsString():
		return t
	case target.Name == "nchar":
		return collated{s.characterSet("utf8mb3"), coercible}.textType()
	case target.Name == "char" && target.Charset == "":
		return collated{sqltype.Text.Collation(), coercible}.textType()
	}
	return collated{t.Collation(), coercible}.textType()
}

// response converts a clause's default to a constant of the result's type. A clause without a default gets NULL.
func (c *jsonValueCall) response(s callSite, r JSONResponse) JSONResponse {
	if r.Default == nil {
		return JSONResponse{r.Error, Null(c.to)}
	}
	s = s.subcall(s.name, r.Default)
	given := s.constants()
	d := jsontext.Quote(given.text(0))
	var err error
	switch {
	case !s.isNonNullConstant(0):
		err = errors.New("it is NULL or no constant")
	case c.to.Kind == sqltype.KindJSON:
		d, err = jsontext.Parse(given.text(0))
	case c.to.Class() == sqltype.Datetime:
		date, ok := given.date(0)
		if d = ""; ok {
			d = jsontext.Quote(sqltype.DatetimeType(6).Format(sqltype.WordValue(date.Word()), s.env.Zone))
		}
	}
	value, fits := c.convert(d)
	if c.to.Class() == sqltype.Decimal {
		fits = fits && c.to.Decimal(value).Cmp(given.decimal(0)) == 0
	}
	if err != nil || !fits {
		s.refuse("The DEFAULT value %s of json_value is not a %s: %w", r.Default, strings.ToUpper(c.target.String()), cmp.Or(err, errors.New("it is out of range")))
	}
	return JSONResponse{Default: Constant(c.to, value)}
}

// respond returns the default value or, for ERROR, the error. fault is called only in that case, since making an error
// is slow.
func (r JSONResponse) respond(fault func() error) (sqltype.Value, error) {
	if r.Error {
		return sqltype.NullValue, fault()
	}
	return r.Default.Value, nil
}

func (c *jsonValueCall) result(found []jsontext.Document) (sqltype.Value, error) {
	switch {
	case len(found) == 0:
		return c.onEmpty.respond(func() error {
			return vitess.NewSQLError(errNoJSONValue, "22035", "No value was found by 'json_value' on the specified path.")
		})
	case len(found) > 1:
		return c.onError.respond(func() error {
			return vitess.NewSQLError(errManyJSONValues, "22034", "More than one value was found by 'json_value' on the specified path.")
		})
	case found[0].Kind() == jsontext.Null:
		return sqltype.NullValue, nil
	}
	if value, fits := c.convert(found[0]); fits {
		return value, nil
	}
	return c.onError.respond(func() error {
		return vitess.NewSQLError(mysql.ER_DATA_OUT_OF_RANGE, "22003", "%s value is out of range in 'json_value': %.60s", strings.ToUpper(c.target.String()), found[0])
	})
}

func (c *jsonValueCall) convert(d jsontext.Document) (v sqltype.Value, fits bool) {
	class, text := c.to.Class(), d.Unquote()
	switch {
	case class == sqltype.Chars || class == sqltype.Bytes:
		return sqltype.TextValue(text), c.holds(text)
	case class == sqltype.Decimal && d.Kind() == jsontext.String:
		if _, _, ok := numberParts(strings.TrimRight(text, " ")); !ok {
			return v, false
		}
		return storeNumber(c.env, d, c.to)
	case !isTemporal(class):
		return StoreJSON(c.env, d, c.to)
	case d.Kind() != jsontext.String:
		return v, false
	}
	return c.convertTime(text)
}

var (
	// ignoredEnding matches the seconds of a time in its group, and then what JSON_VALUE ignores: any decimals after
	// the sixth, and a zone offset.
	ignoredEnding = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(:\d+(?:\.\d{1,6})?)\d*(?:[-+]\d\d:\d\d)?$`) })
	clockText     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*-?(?:\d+ )?\d+:\d+(?::\d+(?:\.\d*)?)?\s*$`) })
)

// convertTime converts a JSON string to a date or a time. It is stricter than CAST, and truncates fractions. Unless the
// target is DATE, MySQL accepts a date only if it has a space or no punctuation at all, so it refuses both 2024-01-02
// and 2024-01-02T03:04:05.
func (c *jsonValueCall) convertTime(text string) (v sqltype.Value, fits bool) {
	if len(text) > len(time.DateTime) {
		text = ignoredEnding().ReplaceAllString(text, "$1")
	}
	if c.to.Kind == sqltype.KindTime && clockText().MatchString(text) {
		span, ok := c.env.textArgument(text).span(0)
		return sqltype.WordValue(span - span%powersOfTen[6-c.to.Scale]), ok && (max(span, -span) < maxSpan || strings.Contains(text, "838:59:59"))
	}
	date, ok := c.env.parseDate(text)
	whole, _, _ := strings.Cut(text, ".")
	ok = ok && !date.trailing && (c.to.Kind == sqltype.KindDate || strings.Contains(text, " ") || strings.Trim(whole, "0123456789T") == "")
	if c.to.Kind == sqltype.KindTime {
		return sqltype.WordValue(date.Span() - date.Span()%powersOfTen[6-c.to.Scale]), ok && date.hasTime
	}
	return sqltype.WordValue(c.env.dateWordAs(c.to, date.Date)), ok && (date.Month > 0 && date.Day > 0 || date.Date == sqltype.Date{})
}

// holds tells whether text fits a string type's length and character set.
func (c *jsonValueCall) holds(text string) bool {
	to := collated{Collation: c.to.Collation()}
	if c.target.Length >= 0 && len(text) > c.target.Length && to.units().count(text) > c.target.Length {
		return false
	}
	if to.IsBinary() || to.Charset.HasAllPlanes() {
		return true
	}
	_, whole := to.Charset.Encode(nil, text)
	return whole
}
