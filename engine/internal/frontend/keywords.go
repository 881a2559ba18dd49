package frontend

import (
	"strings"

	"github.com/binlogsql/binlogsql/internal/token"
)

// overReserved has the words that MySQL accepts as names but the parser, in some or all positions, does not.
var overReserved = wordSet(`account application_password_admin attribute audit_abort_exempt audit_admin authentication_policy_admin
	avg backup_admin binlog_admin binlog_encryption_admin bit_and bit_or bit_xor cast clone_admin comment connection_admin contained copy count
	encrypted encryption_key_admin encryption_key_id escape event exclusive execute extract failed_login_attempts file firewall_admin
	firewall_exempt firewall_user first flush_optimizer_costs flush_status flush_tables flush_user_resources format full get_format
	group_concat group_replication_admin group_replication_stream identified innodb_redo_log_archive innodb_redo_log_enable inplace
	itef_quotes json_arrayagg json_objectagg master_bind master_ssl_verify_server_cert max min ndb_stored_user next none now off
	page_checksum page_compressed page_compression_level password password_lock_time passwordless_user_admin persist_ro_variables_admin plan
	position process reload replication_applier replication_slave_admin resource_group_admin resource_group_user returning role_admin
	sensitive_variables_observer session_variables_admin set_user_id shared show_routine shutdown skip_query_rewrite sql_cache sql_no_cache
	std stddev stddev_pop stddev_samp substr substring sum super system_time system_variables_admin table_encryption_admin timestampadd
	timestampdiff tp_connection_admin transactional trim var_pop var_samp variance vector versions version_token_admin view xa_recover_admin yes`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// quoteIfName puts backticks around the word at i if MySQL reads it as a name there and the parser might not.
func (d *draft) quoteIfName(i int) {
	p := d.at(i)
	if p.Kind != token.Word || p.settled {
		return
	}
	if isOddName(p.Raw) || d.is(i-1, ".") || d.is(i+1, ".") || d.namesBaseWindow(i) || overReserved[strings.ToLower(p.Raw)] && !d.isKeyword(i) {
		d.quote(i)
	}
}

func (d *draft) quote(i int) {
	p := d.at(i)
	p.text, p.settled = token.QuoteName(p.Raw), true
}

// isOddName tells whether a word starts with a digit or has a byte that the parser allows only in quotes.
func isOddName(word string) bool {
	return word[0] <= '9' || strings.ContainsFunc(word, func(r rune) bool { return r == '$' || r > 'z' })
}

// namesBaseWindow tells whether the word at i is the w of OVER (w …) or of WINDOW v AS (w …). The parser accepts no
// keyword at all as a name there.
func (d *draft) namesBaseWindow(i int) bool {
	return d.is(i-1, "(") && d.is(i-2, "OVER", "AS") && d.is(i+1, ")", "ORDER", "PARTITION", "ROWS", "RANGE")
}

// isKeyword tells whether the word at i, which is in overReserved, is used as a keyword rather than as a name.
func (d *draft) isKeyword(i int) bool {
	if closing, isCall := d.closingParen(i + 1); isCall {
		listsColumns := d.is(i-1, ")", "AS", "VIEW", "TABLE") || d.hasSequence(closing+1, "AS", "(")
		return !listsColumns
	}
	switch strings.ToLower(d.at(i).Raw) {
	case "escape":
		return d.is(i-1, "{") || d.endsOperand(i-1) && d.startsOperand(i+1)
	case "full":
		return d.is(i+1, "JOIN", "OUTER") && !d.is(i-1, "FROM", "JOIN", "AS", ",", "(")
	case "first":
		return d.hasSequence(i-2, ")", "FROM") && d.is(i+1, "OVER", "RESPECT", "IGNORE")
	case "returning":
		return d.endsOperand(i-1) && d.at(i+1).Kind == token.Word && !d.is(i+1, afterName...)
	case "execute":
		return i == 0
	case "off":
		return d.is(0, "SET") && d.is(i-1, "=", ":=") && (d.is(i+1, ",") || i+1 == d.end())
	case "sql_cache", "sql_no_cache":
		return (d.is(i-1, "SELECT") || d.is(i-1, selectOptions...)) && (d.startsOperand(i+1) || d.is(i+1, "*"))
	}
	return false
}

// afterName are the keywords that can follow an alias, or a column in an expression.
var afterName = strings.Fields(`FROM INTO WHERE GROUP HAVING WINDOW ORDER LIMIT UNION INTERSECT EXCEPT FOR LOCK WITH AS
	JOIN INNER CROSS LEFT RIGHT NATURAL STRAIGHT_JOIN FULL ON USING USE FORCE IGNORE
	AND OR XOR NOT IS IN LIKE BETWEEN REGEXP RLIKE DIV MOD COLLATE WHEN THEN ELSE END ASC DESC`)

// beforeName are the keywords that can come before a column or an alias.
var beforeName = strings.Fields(`SELECT ALL DISTINCT FROM JOIN AS WHERE HAVING ON BY WITH RECURSIVE AND OR XOR NOT LIKE BETWEEN CASE WHEN THEN ELSE`)

func (d *draft) startsOperand(i int) bool {
	p := d.at(i)
	return p.Kind != token.End && (p.Kind != token.Symbol || p.IsAny("(", "?", "{")) && !d.is(i, afterName...)
}

func (d *draft) endsOperand(i int) bool {
	p := d.at(i)
	return p.Kind != token.End && (p.Kind != token.Symbol || p.IsAny(")", "?", "}")) && !d.is(i, beforeName...)
}
