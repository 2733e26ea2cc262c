package tracker

import (
	"slices"
	"strconv"
)

// pagingKeys name the objects in which replies speak of their pages.
var pagingKeys = []string{"pageinfo", "pagination", "paging", "meta", "links"}

// nextKeys name the flags and tokens that say that another page follows, and totalKeys the count of all pages' rows.
var (
	nextKeys  = []string{"hasnextpage", "hasmore", "nextcursor", "nextpagetoken", "nextpage", "next"}
	totalKeys = []string{"total", "totalcount", "totalsize"}
)

// pagingPlaces returns a reply and those of its members that speak of pages.
func pagingPlaces(reply object) []object {
	places := []object{reply}
	for _, key := range pagingKeys {
		places = append(places, reply.find(key).object())
	}
	return places
}

// leavesOut reports whether a reply says that it left rows out. Atlassian's next page does not bring those.
func leavesOut(reply object) bool {
	return slices.ContainsFunc(pagingPlaces(reply), func(place object) bool {
		remaining, err := strconv.Atoi(place.find("remainingcount").word())
		return err == nil && remaining > 0
	})
}

// saysMore reports whether a reply that held count rows, of seen so far, says that more follow.
func saysMore(reply object, count, seen int) bool {
	places := pagingPlaces(reply)
	for _, place := range places {
		if last := place.find("islast"); last.exists() {
			return last.isFalse()
		}
		for _, name := range nextKeys {
			if flag := place.find(name); flag.exists() {
				return !flag.isFalse()
			}
		}
	}
	if start, err := strconv.Atoi(reply.find("startat").word()); err == nil {
		seen = start + count
	}
	for _, place := range places {
		for _, name := range totalKeys {
			if total, err := strconv.Atoi(place.find(name).word()); err == nil && total > seen {
				return true
			}
		}
	}
	return reply.find("incompleteresults").isTrue()
}
