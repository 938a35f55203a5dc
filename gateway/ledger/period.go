package ledger

import (
	"fmt"
	"time"
)

// Period is how often a budget starts again. The zero value means Total.
type Period string

// The periods. All turn at midnight UTC, by the store's clock; weeks on Monday.
const (
	Total   Period = "Total"
	Monthly Period = "Monthly"
	Weekly  Period = "Weekly"
	Daily   Period = "Daily"
)

// Validate says why p is no period, if it is not.
func (p Period) Validate() error {
	switch p {
	case "", Total, Monthly, Weekly, Daily:
		return nil
	}
	return fmt.Errorf("period %q is not one of Total, Monthly, Weekly and Daily", string(p))
}

// Around returns the period that d lies in. For Total that is Always.
func (p Period) Around(d Day) Range {
	switch p {
	case Daily:
		return Range{d, d + 1}
	case Weekly:
		monday := d - Day(d.Time().Weekday()+6)%7
		return Range{monday, monday + 7}
	case Monthly:
		first := d - Day(d.Time().Day()-1)
		return Range{first, DayOf(first.Time().AddDate(0, 1, 0))}
	}
	return Always
}

// Day is a date in UTC, counted from 1970-01-01. As text it is "2027-01-31".
type Day int32

const secondsPerDay = 24 * 60 * 60

// Retention is how long a day's rows are kept: 13 months after the end of the
// longest period that it can begin. An account's total is kept for ever.
const Retention Day = 31 + 366 + 31

// DayOf returns the day on which t falls.
func DayOf(t time.Time) Day { return Day(t.Unix() / secondsPerDay) }

// Time returns the day's first moment.
func (d Day) Time() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

func (d Day) String() string { return d.Time().Format(time.DateOnly) }

// MarshalText implements encoding.TextMarshaler.
func (d Day) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Day) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.DateOnly, string(text))
	if err != nil {
		return fmt.Errorf("%q is not a date such as 2027-01-31", text)
	}
	*d = DayOf(t)
	return nil
}

// Range is the days from From up to, but without, To.
type Range struct {
	From, To Day
}

var (
	// Current is the zero Range. It asks Usage for the account's present period.
	Current = Range{}

	// Always is every day.
	Always = Range{0, 1 << 21}

	// NoDays asks Usage for the balance alone, which is cheap.
	NoDays = Range{1, 1}
)

// Has reports whether d lies in r.
func (r Range) Has(d Day) bool { return r.From <= d && d < r.To }
