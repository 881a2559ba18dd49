package differential

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// grammar gives the choices, separated by ; or a new line, for each {symbol}.
// Expressions are {N}umber, {S}tring, {D}ate, {T}ime, {J}SON, {B}oolean and
// {A}ny; {X} is of one family throughout its choice. Lower case are constants,
// and {p} is a parameter of the family of {X}.
var grammar = map[string]string{
	"N": `({N} + {N}); ({N} - {N}); ({N} * {N}); ({N} / {N}); ({N} DIV {N}); ({N} % {N}); (- {N}); ({N} & {N}); ({N} | {N}); ({N} >> {small})
		ABS({N}); SIGN({N}); ROUND({N}); ROUND({N}, {small}); TRUNCATE({N}, {small}); FLOOR({N}); CEIL({N}); SQRT({N})
		CAST({A} AS SIGNED); CAST({A} AS UNSIGNED); CAST({A} AS DECIMAL(22,3)); CAST({A} AS DOUBLE); ({J} + {N}); {B}
		LENGTH({S}); CHAR_LENGTH({S}); LOCATE({S}, {S}); STRCMP({S}, {S}); FIND_IN_SET({S}, {S}); REGEXP_INSTR({S}, {regexp}); CRC32({S})
		{datepart}({D}); {datepart}({D}); {clockpart}({D}); {clockpart}({T}); WEEK({D}, {mode}); YEARWEEK({D}, {mode}); EXTRACT({anyunit} FROM {D})
		DATEDIFF({D}, {D}); TIMESTAMPDIFF({unit}, {D}, {D}); UNIX_TIMESTAMP({D}); TIME_TO_SEC({T}); JSON_LENGTH({J}); {choice}
		JSON_VALUE({J}, {member} RETURNING {returned} {response})`,
	"S": `CONCAT({A}, {A}); CONCAT_WS('-', {A}, {A}); LOWER({S}); UPPER({S}); LEFT({S}, {small}); RIGHT({S}, {small}); SUBSTRING({S}, {small}); SUBSTRING({S}, {small}, {small})
		SUBSTRING_INDEX({S}, {s}, {small}); TRIM({S}); TRIM(LEADING 'a' FROM {S}); RTRIM({S}); LPAD({S}, 7, '0'); RPAD({S}, {small}, {s}); REPLACE({S}, 'p', {s}); REVERSE({S})
		REPEAT({S}, {small}); HEX({A}); MD5({A}); FORMAT({N}, {small}); CAST({A} AS CHAR); CAST({S} AS BINARY); (CAST({S} AS CHAR) COLLATE utf8mb4_general_ci)
		REGEXP_REPLACE({S}, {regexp}, '<$0>'); REGEXP_REPLACE({S}, '(.)(p+)', '$2$1'); REGEXP_SUBSTR({S}, {regexp})
		DATE_FORMAT({D}, {layout}); DATE_FORMAT({D}, {layout}); TIME_FORMAT({T}, '%H.%i %f'); DAYNAME({D}); MONTHNAME({D})
		JSON_UNQUOTE({J}); JSON_UNQUOTE(JSON_EXTRACT({J}, {path})); JSON_TYPE({J}); JSON_VALUE({J}, {member} {response}); {choice}`,
	"D": `DATE({D}); ({D} + INTERVAL {small} {unit}); DATE_SUB({D}, INTERVAL {small} {unit}); ({D} + INTERVAL '1 2:30' DAY_MINUTE); ({D} + INTERVAL 1.5 SECOND); LAST_DAY({D})
		CAST({D} AS DATETIME); CAST({D} AS DATETIME(2)); CAST({S} AS DATETIME); CAST({D} AS DATE); FROM_UNIXTIME({N}); FROM_UNIXTIME(UNIX_TIMESTAMP({D}) DIV 3600 * 3600)
		CONVERT_TZ({D}, {zone}, {zone}); FROM_DAYS(TO_DAYS({D})); TIMESTAMP({D}); {choice}`,
	"T": `TIME({D}); TIMEDIFF({D}, {D}); TIMEDIFF({T}, {T}); SEC_TO_TIME({N}); CAST({T} AS TIME); CAST({T} AS TIME(1)); {choice}`,
	"J": `JSON_EXTRACT({J}, {path}); JSON_EXTRACT({J}, {path}); JSON_EXTRACT({J}, {path}, {path}); JSON_ARRAY({A}, {A}); JSON_OBJECT('k', {A}, 'a', {N}); JSON_KEYS({J})
		CAST({N} AS JSON); JSON_SET({J}, '$.a', {N}); JSON_REMOVE({J}, '$.b'); JSON_MERGE_PATCH({J}, {J}); {choice}`,
	"B": `({X} {compare} {X}); ({X} {compare} {X}); ({X} {compare} {x}); ({X} {compare} {x}); ({x} {compare} {X}); ({A} {compare} {A}); ({J} {compare} {n}); ({J} {compare} {s})
		({X} {not} BETWEEN {x} AND {X}); ({X} {not} IN ({x}, {x}, {x})); ({X} {not} IN ({X}, {x})); (({N}, {S}) {compare} ({N}, {S})); (({N}, {S}) {not} IN ((1, {s}), (2, {s}), ({n}, 'apple'), (0, 'new')))
		({A} IS {not} NULL); ({N} IS {not} TRUE)
		({S} {not} LIKE {like}); ({S} {not} LIKE {like}); ({S} REGEXP {regexp}); (NOT {B}); (NOT {N}); ({B} AND {B}); ({B} OR {B}); ({B} XOR {B})
		JSON_CONTAINS({J}, {j}); JSON_OVERLAPS({J}, {j}); JSON_CONTAINS_PATH({J}, 'one', {path}); ({N} MEMBER OF ({J})); ({S} MEMBER OF ({J}))`,
	"choice": `COALESCE({X}, {X}); IFNULL({X}, {x}); IF({B}, {X}, {X}); NULLIF({X}, {X}); CASE WHEN {B} THEN {X} WHEN {B} THEN {x} END
		CASE {S} WHEN {s} THEN {X} ELSE {X} END; GREATEST({X}, {X}); LEAST({X}, {x})`,

	"n": `0; 1; 2; 3; -1; 12; 200; 1.1; 2.50; -2.5; 0.1e0; 2.5e0; 1234567; 9007199254740993; 9223372036854775807; 18446744073709551615; 20240102; NULL`,
	"s": `'apple'; 'APPLE'; 'Äpple'; 'apple '; 'strasse'; 'p'; ''; 'a'; '12'; 'new'; 'PAID'; 'insert'; 'orders'; 'p1'; NULL`,
	"d": `'2024-01-02'; '2024-01-02 00:00:00'; '2024-03-31 02:30:00'; '2024-03-31 03:00:00'; '2024-10-27 02:30:00.5'; '2024-2-29 4:05'; '20240331'; '0000-00-00'; '2020-00-15'
		'2024-03-31T01:00:00+02:00'; DATE '2024-01-02'; DATE '2024-03-31'; TIMESTAMP '2024-03-31 02:30:00.5'`,
	"t": `'12:30:00'; '-01:02:03.45'; '00:00:00'; '100:00:00'; TIME '12:30:00'`,
	"j": `CAST('1' AS JSON); CAST('"apple"' AS JSON); CAST('9007199254740993' AS JSON); CAST('[1, 2]' AS JSON); CAST('{"a": 1}' AS JSON); CAST('null' AS JSON); CAST(1.1 AS JSON)`,

	"small":     `0; 1; 2; 3; 5; -1; -2`,
	"mode":      `0; 1; 2; 3; 4; 5; 6; 7`,
	"compare":   `=; =; <>; <; <=; >; >=; <=>`,
	"not":       `; ; NOT`,
	"like":      `'a%'; '%PP%'; '_pple'; 'apple'; '%e'; '50\%'; 'a\_c'; '%'; 'stra%'; 'ins%'; '1%'`,
	"regexp":    `'p+'; '^a'; 'E$'; '\\w+'; '[[:digit:]]+'; '(ss|ß)e'; 'p*'; '.{3}'`,
	"path":      `'$'; '$.a'; '$.a'; '$.b'; '$.n.k'; '$.n.k[1]'; '$[0]'; '$[last]'; '$[1 to 2]'; '$.tags[*]'; '$.*'; '$**.a'; '$."unit price"'`,
	"member":    `'$'; '$.a'; '$.a'; '$.b'; '$.n.k[1]'; '$[0]'; '$."unit price"'`,
	"returned":  `SIGNED; UNSIGNED; DECIMAL(22,3); DOUBLE`,
	"response":  `; ; DEFAULT '7' ON EMPTY; NULL ON EMPTY DEFAULT '8' ON ERROR`,
	"quantify":  `= ANY; <> ALL; = ALL; <> ANY; < ANY; <= ALL; > ALL; >= SOME`,
	"layout":    `'%Y-%m-%d %H:00'; '%Y-%M-%D'; '%y %b %e %l:%i %p'; '%x-%v %X-%V %U %u'; '%W %a %w %j'; '%T.%f %r %%'; '%Y%m'; '%y%M'`,
	"unit":      `MICROSECOND; SECOND; MINUTE; HOUR; DAY; WEEK; MONTH; QUARTER; YEAR`,
	"anyunit":   `{unit}; {unit}; YEAR_MONTH; DAY_MINUTE; HOUR_SECOND; SECOND_MICROSECOND`,
	"datepart":  `YEAR; QUARTER; MONTH; DAY; DAYOFWEEK; WEEKDAY; DAYOFYEAR; WEEKOFYEAR; TO_DAYS`,
	"clockpart": `HOUR; MINUTE; SECOND; MICROSECOND`,
	"zone":      `'+00:00'; '+05:30'; '-08:00'; '` + namedZone + `'`,
}

// familySymbols are in the order of the families.
const familySymbols = "NSDTJ"

var symbolPattern = regexp.MustCompile(`\{[A-Za-z]+\}`)

// generator makes one query.
type generator struct {
	*rand.Rand
	// columns are those in scope.
	columns [families][]string
	// from has the FROM items that brought them.
	from []string
	// prepared makes parameters of half of the constants.
	prepared bool
	// noStrayJSON keeps JSON from standing in for a number or a string.
	noStrayJSON bool
}

func (g *generator) pick(choices string) string {
	return strings.TrimSpace(oneOf(g.Rand, strings.Split(strings.ReplaceAll(choices, "\n", ";"), ";")))
}

func oneOf[T any](r *rand.Rand, choices []T) T { return choices[r.IntN(len(choices))] }

// family is one that some column in scope has.
func (g *generator) family() family {
	for {
		if f := oneOf(g.Rand, []family{number, number, text, text, date, clock, document}); len(g.columns[f]) > 0 {
			return f
		}
	}
}

// expand fills in a template whose {X} are of family x, with expressions up to depth deep.
func (g *generator) expand(template string, x family, depth int) string {
	return symbolPattern.ReplaceAllStringFunc(template, func(symbol string) string {
		switch symbol = strings.Trim(symbol, "{}"); symbol {
		case "X":
			return g.expression(x, depth)
		case "x":
			return g.constant(x, g.prepared && g.IntN(2) == 0)
		case "p":
			return g.constant(x, true)
		case "n", "s", "j":
			return g.expand("{x}", family(strings.Index(familySymbols, strings.ToUpper(symbol))), 0)
		case "A":
			return g.expression(g.family(), depth)
		case "B":
			return marked(g.expand(g.pick(grammar["B"]), g.family(), depth-1))
		}
		if f := strings.Index(familySymbols, symbol); f >= 0 {
			return g.expression(family(f), depth)
		}
		return g.expand(g.pick(grammar[symbol]), x, depth)
	})
}

func (g *generator) expression(f family, depth int) string {
	if f <= text && g.IntN(*mixing) == 0 {
		if other := g.family(); other != document || !g.noStrayJSON {
			f = other
		}
	}
	switch {
	case depth > 0 && g.IntN(3) > 0:
		return marked(g.expand(g.pick(grammar[familySymbols[f:f+1]]), f, depth-1))
	case len(g.columns[f]) == 0 || g.IntN(8) == 0:
		return g.expand("{x}", f, 0)
	}
	return marked(oneOf(g.Rand, g.columns[f]))
}

// bindable matches the constants that a parameter can stand for.
var bindable = regexp.MustCompile(`^(NULL|'[^']*'|[-\d.e]+)$`)

func (g *generator) constant(f family, bound bool) string {
	literal := g.pick(grammar[strings.ToLower(familySymbols[f:f+1])])
	if !bound || !bindable.MatchString(literal) {
		return marked(literal)
	}
	if f == text && literal[0] == '\'' && g.IntN(8) == 0 {
		literal = fmt.Sprintf("x'%x'", strings.Trim(literal, "'"))
	}
	return marked(parameter(literal))
}
