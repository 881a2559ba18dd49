package frontend

var (
	OverReserved = overReserved
	PlanHints    = planHints
)
