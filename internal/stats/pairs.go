package stats

// pairMeans stands for the means of all pairs of sorted values, each value with itself included.
// Their number is the square of the values', so they are searched and never listed.
type pairMeans []float64

func (p pairMeans) count() int { return len(p) * (len(p) + 1) / 2 }

func (p pairMeans) mean(i, j int) float64 { return (p[i] + p[j]) / 2 }

// quantile is Quantile of the means.
func (p pairMeans) quantile(q float64) float64 {
	place := q * float64(p.count()-1)
	rank := int(place)
	return Quantile([]float64{p.nth(rank), p.nth(min(rank+1, p.count()-1))}, place-float64(rank))
}

// nth returns the mean of that rank, from 0. Row i holds the pairs of value i with itself and the
// later ones, in rising order, and what is left to search of it runs from low[i] to high[i].
func (p pairMeans) nth(rank int) float64 {
	n := len(p)
	room := make([]int, 3*n)
	low, high, cut := room[:n], room[n:2*n], room[2*n:]
	for i := range p {
		low[i], high[i] = i, n
	}
	for {
		pivot := p.middle(low, high)
		switch {
		case rank < p.cutAt(cut, pivot, false):
			high, cut = cut, high
		case rank >= p.cutAt(cut, pivot, true):
			low, cut = cut, low
		default:
			return pivot
		}
	}
}

// middle returns the pair that stands halfway through what is left of the rows.
func (p pairMeans) middle(low, high []int) float64 {
	left := 0
	for i := range p {
		left += high[i] - low[i]
	}
	i, skip := 0, left/2
	for ; skip >= high[i]-low[i]; i++ {
		skip -= high[i] - low[i]
	}
	return p.mean(i, low[i]+skip)
}

// cutAt notes where each row passes the pivot, and counts the means before that.
func (p pairMeans) cutAt(cut []int, pivot float64, orEqual bool) (before int) {
	j := len(p)
	for i := range p {
		for j > i && (p.mean(i, j-1) > pivot || !orEqual && p.mean(i, j-1) == pivot) {
			j--
		}
		cut[i] = max(i, j)
		before += cut[i] - i
	}
	return before
}
