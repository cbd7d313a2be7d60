// A decoded world.tick, in the shape that the official SDK gives to OnWorldTickBinary.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace asobi::core
{
	using WireValue = std::variant<std::monostate, float, std::int32_t, bool, std::string>;

	enum class WireOp { Add, Update, Remove };

	/** An ungated frame has no FrameSeq: it lists what to remove on leaving a zone. */
	enum class WireKind { Sequenced, Ungated };

	struct WireRecord
	{
		WireOp Op = WireOp::Update;
		std::string Id;
		/** Always 0: the library has matched slots and generations to ids already. */
		std::uint8_t Gen = 0;
		std::map<std::string, WireValue> Fields;
	};

	struct WireFrame
	{
		WireKind Kind = WireKind::Sequenced;
		std::int32_t ZoneX = 0;
		std::int32_t ZoneY = 0;
		std::int64_t FrameSeq = 0;
		bool Kf = false;
		std::int64_t Tick = 0;
		std::vector<WireRecord> Records;
	};
}
