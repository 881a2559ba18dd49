package schema_test

import (
	"testing"

	"github.com/binlogsql/binlogsql/internal/schema"
)

func TestMaskSeesThroughNoBreakSpacesAndKnowsEachAccountTable(t *testing.T) {
	for _, before := range []string{
		"CREATE USER ann IDENTIFIED\u00a0BY\u00a0", "UPDATE\u00a0mysql.servers SET Options = ",
		"UPDATE mysql.spider_tables SET host = ", "UPDATE mysql.ndb_sql_metadata SET sql_ddl_text = ", "UPDATE mysql.password_reuse_check_history SET hash = ",
	} {
		if got := schema.Mask(before + "'word'"); got != before+"'<secret>'" {
			t.Error(got)
		}
	}
}
