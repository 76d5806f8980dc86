// From a profile, which points at classes and callees, to a record, which names them; and back.
#pragma once

#include <functional>

#include "jit/kept/records.h"
#include "jit/profile/profiles.h"

namespace tj::jit {

// The profile's oplines may have been freed.
KeptRecording record_of(const Profile& profile);

// Gives the profile that has this fingerprint, or null.
using ProfileFinder = std::function<const Profile*(uint64_t fingerprint)>;

// Adds what the record says to the profile, and may be repeated once more has been declared. An opline none of whose
// classes or callees exist yet has not run, so it stays unrecorded.
void restore(Profiles& profiles, Profile& profile, const KeptRecording& recording, const ProfileFinder& find_profile);

}  // namespace tj::jit
