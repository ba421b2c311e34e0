package reading

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFormulasStayTextAndNumbersStayNumbers(t *testing.T) {
	for _, cell := range []string{"=A1", "+A1", "-1+2", "@SUM(A1)", "\t1", "\r1", " =1", "＝1", "-1-2", "+1 (415) 555-2905", "-1\n=2"} {
		assert.Equal(t, "'"+cell, withoutFormula(cell))
	}
	for _, cell := range []string{"", "-", "a=b", "-5", "+5", "-1,234.50", "-1 234,5 €", "-$3", "-.5", "+2.5%", "-1e-9"} {
		assert.Equal(t, cell, withoutFormula(cell))
	}
}
