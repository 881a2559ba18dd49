package attach

import (
	"bytes"
	"encoding/xml"
)

// weighXML is about what XML takes once a library has decoded it.
func weighXML(text []byte) int {
	const byteCost, elementCost, attributeCost = 2, 160, 128
	elements := bytes.Count(text, []byte("<")) - bytes.Count(text, []byte("</"))
	return len(text)*byteCost + elements*elementCost + bytes.Count(text, []byte("="))*attributeCost
}

// rowDecoder decodes a worksheet, of which excelize holds one row at a time.
type rowDecoder struct {
	decoder *xml.Decoder
	// row is nil for XML that is held whole.
	row   *scratch
	depth int
}

func (d *rowDecoder) token() (xml.Token, error) {
	const aroundRows = 2 // <worksheet><sheetData>
	token, err := d.decoder.Token()
	switch token.(type) {
	case xml.StartElement:
		d.depth++
	case xml.EndElement:
		if d.depth--; d.depth <= aroundRows && d.row != nil {
			d.row.reset()
		}
	}
	return token, err
}
