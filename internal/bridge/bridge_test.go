package bridge

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// sample is a type, its definition, a value, and that as text.
type sample struct {
	typ        sqltype.Type
	definition string
	value      sqltype.Value
	printed    string
}

func samples() map[string]sample {
	word, text := sqltype.WordValue, sqltype.TextValue
	korean := sqltype.CollationByID(charset.CollationID("euckr_korean_ci"))
	guessed := sqltype.Of(&value.Column{Type: value.VarChar, Length: 4})
	labels, noon := []string{"small", "large"}, sqltype.Date{Year: 2024, Month: 2, Day: 29, Hour: 12, Micro: 250000}
	return map[string]sample{
		"flag":     {sqltype.Boolean, "tinyint(1)", word(1), "1"},
		"middle":   {sqltype.Type{Kind: sqltype.KindMediumInt}, "mediumint", word(-5), "-5"},
		"huge":     {sqltype.Uint64, "bigint unsigned", word(-1), "18446744073709551615"},
		"y":        {sqltype.Year, "year", word(1999), "1999"},
		"money":    {sqltype.DecimalType(4, 2), "decimal(6,2)", word(-150), "-1.50"},
		"ratio":    {sqltype.Float64, "double", sqltype.DoubleValue(0.25), "0.25"},
		"scaled":   {sqltype.Of(&value.Column{Type: value.Double, Precision: 8, Scale: 2}), "double(8,2)", sqltype.DoubleValue(1.25), "1.25"},
		"day":      {sqltype.DateOnly, "date", sqltype.Date{Year: 2024, Month: 2, Day: 29}.Value(), "2024-02-29"},
		"wall":     {sqltype.DatetimeType(2), "datetime(2)", noon.Value(), "2024-02-29 12:00:00.25"},
		"instant":  {sqltype.TimestampType(2), "timestamp(2)", word(noon.Instant(time.UTC)), "2024-02-29 14:00:00.25"},
		"span":     {sqltype.TimeType(2), "time(2)", word(-3_600_500_000), "-01:00:00.500000"},
		"exact":    {sqltype.Text, "varchar(1024)", text("Zoë"), "Zoë"},
		"korean":   {korean.StringType(sqltype.KindChar, 3), "char(3) CHARACTER SET euckr COLLATE euckr_korean_ci", text("한글"), "한글"},
		"guessed":  {guessed, "varchar(10) COLLATE utf8mb4_general_ci", text("Ann"), "Ann"},
		"bytes":    {sqltype.LongBlob, "longblob", text("ab"), "ab"},
		"size":     {sqltype.DefaultCollation.LabelledType(sqltype.KindEnum, labels), "enum('small','large') COLLATE utf8mb4_0900_ai_ci", word(2), "large"},
		"old_size": {guessed.Collation().LabelledType(sqltype.KindEnum, labels), "enum('small','large') COLLATE utf8mb4_general_ci", word(2), "large"},
		"twice":    {korean.LabelledType(sqltype.KindEnum, []string{"a", "a", "b"}), "enum('a','a','b') CHARACTER SET euckr COLLATE euckr_korean_ci", word(3), "b"},
		"sizes":    {korean.LabelledType(sqltype.KindSet, labels), "set('small','large') CHARACTER SET euckr COLLATE euckr_korean_ci", word(3), "small,large"},
	}
}

var eastOfGreenwich = time.FixedZone("+02:00", 2*3600)

func TestTypesAndValuesComeBackAsTheyWere(t *testing.T) {
	all := samples()
	all["document"] = sample{typ: sqltype.JSON, definition: "json", value: sqltype.TextValue(`{"zz": 1.10, "a": 1}`)}
	all["no day"] = sample{typ: sqltype.DateOnly, definition: "date", value: sqltype.Date{Year: 2020, Day: 15}.Value()}
	all["zero"] = sample{typ: sqltype.TimestampType(0), definition: "timestamp"}
	all["bits"] = sample{typ: sqltype.BitType(9), definition: "bit(9)", value: sqltype.WordValue(257)}
	for name, s := range all {
		theirs := SQLType(s.typ)
		if back, err := Type(theirs); err != nil || !back.Equal(s.typ) || theirs.String() != s.definition {
			t.Errorf("%s: the type became %s, and then %s, %v", name, theirs, back, err)
		}
		for _, v := range []sqltype.Value{s.value, sqltype.NullValue} {
			if back, err := Value(s.typ, SQLValue(s.typ, v, eastOfGreenwich), eastOfGreenwich); err != nil || back != v {
				t.Errorf("%s: %v became %v, %v", name, v, back, err)
			}
		}
	}
}

// oneTable is a provider of one database with one table.
type oneTable struct{ table sql.Table }

func (o oneTable) Name() string                                        { return "d" }
func (o oneTable) Database(*sql.Context, string) (sql.Database, error) { return o, nil }
func (o oneTable) HasDatabase(_ *sql.Context, name string) bool        { return name == "d" }
func (o oneTable) AllDatabases(*sql.Context) []sql.Database            { return []sql.Database{o} }
func (o oneTable) GetTableNames(*sql.Context) ([]string, error)        { return []string{"t"}, nil }

func (o oneTable) GetTableInsensitive(_ *sql.Context, name string) (sql.Table, bool, error) {
	return o.table, name == "t", nil
}

// sampleTable has a row of the samples, and one of NULLs.
func sampleTable(t *testing.T) scan.Table {
	table := &scan.Stored{TableName: "t"}
	var kinds []sqltype.Type
	var row, nulls []sqltype.Value
	for name, s := range samples() {
		table.TableColumns = append(table.TableColumns, scan.Column{Name: name, Type: s.typ, Nullable: true})
		kinds, row, nulls = append(kinds, s.typ), append(row, s.value), append(nulls, sqltype.NullValue)
	}
	buffer, writer := vector.NewBuffer(kinds), spill.Writer{Store: spill.NewStore(t.Context())}
	t.Cleanup(writer.Store.Close)
	buffer.AppendRow(row)
	buffer.AppendRow(nulls)
	blocks, err := writer.Write(nil, buffer.Columns, vector.All(2))
	if err != nil {
		t.Fatal(err)
	}
	table.Rows.Append(blocks...)
	return table
}

func TestAStockEngineComparesAndPrintsEachType(t *testing.T) {
	engine, ctx := sqle.NewDefault(oneTable{NewTable("d", sampleTable(t))}), sql.NewContext(t.Context())
	defer engine.Close()
	if err := ctx.SetSessionVariable(ctx, "time_zone", "+02:00"); err != nil {
		t.Fatal(err)
	}
	for name, s := range samples() {
		literal := "'" + s.printed + "'"
		if s.typ.Class().Numeric() {
			literal = s.printed
		}
		query := "SELECT `" + name + "` FROM d.t WHERE `" + name + "` = " + literal + " GROUP BY 1 ORDER BY 1"
		schema, iterator, _, err := engine.Query(ctx, query)
		if err != nil {
			t.Errorf("%s: %v", query, err)
			continue
		}
		rows, err := sql.RowIterToRows(ctx, iterator)
		if err != nil || len(rows) != 1 {
			t.Errorf("%s: got %v, %v", query, rows, err)
			continue
		}
		if got, err := schema[0].Type.SQL(ctx, nil, rows[0][0]); err != nil || got.ToString() != s.printed {
			t.Errorf("%s: got %s, %v", query, got.ToString(), err)
		}
	}
}

func TestOurOwnSessionsSeeTheExactTypes(t *testing.T) {
	session := struct {
		*sql.BaseSession
		OwnSession
	}{BaseSession: sql.NewBaseSession()}
	for _, column := range NewTable("d", sampleTable(t)).Schema(sql.NewContext(t.Context(), sql.WithSession(session))) {
		if got, want := column.Type.String(), samples()[column.Name].definition; got != want {
			t.Errorf("%s: got %s, want %s", column.Name, got, want)
		}
	}
}

// failing gives its rows, and then an error.
type failing struct {
	sql.RowIter
	err error
}

func (f failing) Next(ctx *sql.Context) (sql.Row, error) {
	row, err := f.RowIter.Next(ctx)
	if err != nil {
		return nil, f.err
	}
	return row, nil
}

func TestRowsOfGoMySQLServerAreReadByTheirDeclaredTypes(t *testing.T) {
	ctx := sql.NewContext(t.Context())
	schema := sql.Schema{
		{Name: "key", Type: types.MustCreateEnumType([]string{"", "PRI"}, sql.Collation_Default)},
		{Name: "length", Type: types.LongText}, {Name: "options", Type: types.JSON},
	}
	read := func(end error) (string, error) {
		table, err := FromRows(ctx, "t", schema, func(*sql.Context) (sql.RowIter, error) {
			return failing{sql.RowsToRowIter(sql.Row{"PRI", 12, types.MustJSON(`{"a":[1]}`)}, sql.Row{uint16(1)}), end}, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		opened, err := table.Open(ctx, scan.Request{Fields: []scan.Field{{Column: 2}, {Column: 0}, {Column: 1}}})
		if err != nil {
			t.Fatal(err)
		}
		var cells []string
		err = opened.NewReader().Read(ctx, 0, func(batch *vector.Batch) error {
			columns, err := batch.Columns(3)
			for _, row := range batch.Rows {
				for i, column := range []int{2, 0, 1} {
					cells = append(cells, table.Columns()[column].Type.Format(columns[i].Value(row), nil))
				}
			}
			return err
		})
		return strings.Join(cells, "|"), err
	}
	if got, err := read(io.EOF); err != nil || got != `{"a": [1]}|PRI|12|||` {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := read(errors.Join(errors.New("cut short"), io.EOF)); err == nil {
		t.Error("a read that ended too soon was taken for the end of the rows")
	}
}
