package session

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/bridge"
)

// A session can change only the variables in these two lists. A test compares the effect of each with MySQL's.
var (
	// honouredVariables change what statements do.
	honouredVariables = strings.Fields(`time_zone sql_mode sql_select_limit group_concat_max_len cte_max_recursion_depth max_execution_time
		character_set_client character_set_connection character_set_results collation_connection autocommit`)

	// idleVariables tune or guard what MySQL does and we do not: writing, locking, logging and its
	// own ways of running a query. They change no result there, and clients set them as they connect.
	idleVariables = strings.Fields(`transaction_isolation transaction_read_only foreign_key_checks unique_checks sql_safe_updates
		sql_log_bin sql_log_off sql_notes sql_warnings sql_auto_is_null sql_big_selects sql_buffer_result big_tables
		auto_increment_increment auto_increment_offset default_storage_engine default_tmp_storage_engine character_set_server collation_server
		lock_wait_timeout innodb_lock_wait_timeout net_read_timeout net_write_timeout wait_timeout interactive_timeout
		max_join_size lc_messages optimizer_prune_level range_optimizer_max_mem_size bulk_insert_buffer_size low_priority_updates
		binlog_row_image sql_require_primary_key explicit_defaults_for_timestamp
		sort_buffer_size join_buffer_size read_buffer_size read_rnd_buffer_size tmp_table_size max_heap_table_size
		optimizer_search_depth information_schema_stats_expiry long_query_time
		session_track_schema session_track_state_change session_track_system_variables session_track_gtids session_track_transaction_info`)
)

// sqlModes are the modes that are honoured, or that bear only on writing.
var sqlModes = strings.Fields(`ANSI ANSI_QUOTES REAL_AS_FLOAT PIPES_AS_CONCAT ONLY_FULL_GROUP_BY NO_ZERO_DATE NO_ZERO_IN_DATE TRADITIONAL
	STRICT_TRANS_TABLES STRICT_ALL_TABLES ERROR_FOR_DIVISION_BY_ZERO NO_AUTO_VALUE_ON_ZERO NO_ENGINE_SUBSTITUTION NO_DIR_IN_CREATE IGNORE_SPACE`)

func (s *state) GetSessionVariableDefault(ctx *sql.Context, name string) (any, error) {
	if value, ok := s.defaults[strings.ToLower(name)]; ok {
		return value, nil
	}
	return s.BaseSession.GetSessionVariableDefault(ctx, name)
}

// GetSessionVariable also has two variables that go-mysql-server leaves at zero, and our character sets.
func (s *state) GetSessionVariable(ctx *sql.Context, name string) (any, error) {
	switch name = strings.ToLower(name); name {
	case "timestamp":
		return float64(ctx.QueryTime().UnixMicro()) / 1e6, nil
	case "pseudo_thread_id":
		return int64(s.ID()), nil
	case "character_set_client", "character_set_results", "character_set_connection", "collation_connection":
		return s.charsets.variables()[name], nil
	}
	return s.BaseSession.GetSessionVariable(ctx, name)
}

func (s *state) GetAllSessionVariables() map[string]any {
	all := s.BaseSession.GetAllSessionVariables()
	maps.Copy(all, s.charsets.variables())
	return all
}

// SetSessionVariable refuses a change that later statements would not honour.
func (s *state) SetSessionVariable(ctx *sql.Context, name string, value any) error {
	name = strings.ToLower(name)
	if value == uint64(math.MaxUint64) { // MySQL's "no limit", which go-mysql-server's types cannot hold.
		value = int64(math.MaxInt64)
	}
	previous, err := s.BaseSession.GetSessionVariable(ctx, name)
	if err != nil {
		return err
	}
	if err := s.BaseSession.SetSessionVariable(ctx, name, value); err != nil {
		return err
	}
	// It is read back so that it is spelled as the previous value is.
	if value, err = s.BaseSession.GetSessionVariable(ctx, name); err == nil && fmt.Sprint(value) != fmt.Sprint(previous) {
		err = checkChange(ctx, name, value)
	}
	if err != nil {
		_ = s.BaseSession.SetSessionVariable(ctx, name, previous)
	}
	return err
}

func checkChange(ctx *sql.Context, name string, value any) error {
	switch text, _ := value.(string); name {
	case "time_zone":
		if _, err := bridge.Zone(ctx); err != nil {
			return &Error{Code: mysql.ER_UNKNOWN_TIME_ZONE, Err: err}
		}
	case "sql_mode":
		for _, mode := range strings.FieldsFunc(strings.ToUpper(text), func(r rune) bool { return r == ',' }) {
			if !slices.Contains(sqlModes, mode) {
				return notSupported("the SQL mode " + mode)
			}
		}
	case "max_allowed_packet":
		return sql.ErrSystemVariableReadOnly.New(name)
	}
	if !slices.Contains(honouredVariables, name) && !slices.Contains(idleVariables, name) {
		return notSupported("changing the variable " + name)
	}
	return nil
}
