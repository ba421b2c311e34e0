package logins

import "slices"

// How many of the latest origins are remembered. Reading one takes a tenth of a second, and advertisements embed many.
const maxVisited, maxVisitedEmbedded = 200, 30

// visited lists the places where pages may have stored data, the latest last. Chrome cannot list them.
type visited []Place

func (v *visited) add(place Place) {
	*v = append(slices.DeleteFunc(*v, func(other Place) bool { return other == place }), place)
	isAlike := func(other Place) bool { return other.isEmbedded() == place.isEmbedded() }
	room := maxVisited
	if place.isEmbedded() {
		room = maxVisitedEmbedded
	}
	for _, other := range *v {
		if isAlike(other) {
			room--
		}
	}
	if oldest := slices.IndexFunc(*v, isAlike); room < 0 {
		*v = slices.Delete(*v, oldest, oldest+1)
	}
}

// sites lists the sites that were at the top of a tab.
func (v visited) sites() (sites []string) {
	for _, place := range v {
		if !place.isEmbedded() {
			sites = append(sites, place.key().site())
		}
	}
	return sites
}

func (v visited) has(place Place) bool { return slices.Contains(v, place) }
