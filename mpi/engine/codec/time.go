package codec

import (
	"encoding/binary"
	"sync"
	"time"
)

// timeCoding keeps a time's zone by name. Time's own methods keep only the offset, so the
// receiver would print another zone and miss the next change to summer time.
var timeCoding = selfCoding{encode: encodeTime, decode: decodeTime}

type timeHeader struct {
	Seconds       int64
	Nanos, Offset int32
	Fixed         bool // the zone has always had this offset
}

func encodeTime(pointer any) ([]byte, error) {
	t := *pointer.(*time.Time)
	_, offset := t.Zone()
	start, end := t.ZoneBounds()
	data, err := binary.Append(nil, binary.LittleEndian,
		timeHeader{t.Unix(), int32(t.Nanosecond()), int32(offset), start.IsZero() && end.IsZero()})
	return append(data, t.Location().String()...), err
}

func decodeTime(pointer any, data []byte) error {
	var h timeHeader
	size, err := binary.Decode(data, binary.LittleEndian, &h)
	if err != nil {
		return errDamaged
	}
	t, name := time.Unix(h.Seconds, int64(h.Nanos)), string(data[size:])
	zone := knownZone(name, h.Fixed)
	if zone != nil {
		t = t.In(zone)
	}
	if _, offset := t.Zone(); zone == nil || offset != int(h.Offset) {
		t = t.In(time.FixedZone(name, int(h.Offset)))
	}
	*pointer.(*time.Time) = t
	return nil
}

var loadedZones sync.Map // name → *time.Location

// knownZone returns this host's zone of that name, or nil.
func knownZone(name string, fixed bool) *time.Location {
	switch {
	case name == "UTC":
		return time.UTC
	case name == time.Local.String():
		return time.Local
	case fixed:
		return nil
	}
	if zone, ok := loadedZones.Load(name); ok {
		return zone.(*time.Location)
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		loadedZones.Store(name, zone)
	}
	return zone
}
