package session

// The lists of what is honoured, for the tests that compare each entry with MySQL.
var (
	SQLModes          = sqlModes
	SettableVariables = append(honouredVariables[:len(honouredVariables):len(honouredVariables)], idleVariables...)
)
