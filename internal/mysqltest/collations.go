package mysqltest

// Collations lists id, name, character set, most bytes in a character, and "default" or "-", by id.
func (s *Server) Collations() ([][]string, error) {
	name, table := "collation_name", "collations"
	if s.Version == MariaDB {
		name, table = "full_collation_name", "collation_character_set_applicability"
	}
	return TextRows(s.DB, `SELECT id, `+name+`, character_set_name, maxlen, IF(is_default = 'Yes', 'default', '-')
		FROM information_schema.`+table+` JOIN information_schema.character_sets USING (character_set_name) ORDER BY id`)
}
