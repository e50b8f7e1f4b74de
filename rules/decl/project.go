package decl

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// DefaultProfile is the profile of a cook that chooses none.
const DefaultProfile = "default"

// A Project is what PROJECT.galley declares, with defaults filled in.
type Project struct {
	Levels   []string  // lowest first
	Profiles []Profile `json:",omitempty"` // as declared: nothing is inherited yet. Parents exist and form no cycle
	Ignore   []string  `json:",omitempty"` // globs from the root
	Plugins  []string  `json:",omitempty"` // labels
}

// A Profile is a target platform or edition.
type Profile struct {
	Name       string
	Parent     string                    `json:",omitempty"`
	Overlays   []string                  `json:",omitempty"`
	Extensions *[]string                 `json:",omitzero"` // nil allows every glTF extension
	Budget     int64                     `json:",omitzero"` // bytes
	Facts      map[string]jsontext.Value `json:",omitempty"`
}

// A Config is what one cook is for.
type Config struct {
	Level   string
	Profile string
}

func (c Config) String() string { return c.Profile + "-" + c.Level }

// ProfileNames returns every profile that a cook may choose.
func (p *Project) ProfileNames() []string {
	list := []string{DefaultProfile}
	for _, profile := range p.Profiles {
		if profile.Name != DefaultProfile {
			list = append(list, profile.Name)
		}
	}
	return list
}

func (p *Project) declared(name string) Profile {
	if i := slices.IndexFunc(p.Profiles, func(profile Profile) bool { return profile.Name == name }); i >= 0 {
		return p.Profiles[i]
	}
	return Profile{Name: name}
}

// Lineage returns a profile's name, then its parent's, and so on.
func (p *Project) Lineage(name string) []string {
	var list []string
	for ; name != ""; name = p.declared(name).Parent {
		list = append(list, name)
	}
	return list
}

// Profile returns a profile with all that it inherits. Its own overlays come before its parent's.
func (p *Project) Profile(name string) Profile {
	whole := Profile{Name: name, Parent: p.declared(name).Parent, Facts: map[string]jsontext.Value{}}
	for _, ancestor := range p.Lineage(name) {
		profile := p.declared(ancestor)
		whole.Overlays = append(whole.Overlays, profile.Overlays...)
		if whole.Extensions == nil {
			whole.Extensions = profile.Extensions
		}
		if whole.Budget == 0 {
			whole.Budget = profile.Budget
		}
		for key, value := range profile.Facts {
			if _, set := whole.Facts[key]; !set {
				whole.Facts[key] = value
			}
		}
	}
	return whole
}
