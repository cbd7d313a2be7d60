// The Unreal plugin against the real library and the sandbox, in the stand-in for the engine.

#include "game.h"

#include "credentials.h"
#include "entities.h"
#include "freelay.h"
#include "lifetime.h"
#include "realtime.h"
#include "rest.h"
#include "scenario.h"

int main(int argc, char** argv)
{
	return harness::run(argc, argv, []
	{
		// A pending node lives as long as its client, so it goes in the collection after.
		StandIn::CollectGarbage();
		StandIn::CollectGarbage();
		CHECK(StandIn::Objects.empty());
		StandIn::Slots.clear();
		StandIn::Log.Reset();
	});
}
