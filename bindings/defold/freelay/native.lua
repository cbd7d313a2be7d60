-- Freelay's part of the native extension. bindings/lua/freelay_backend.lua describes it.

local extension = require("asobi.extension")

---@type tickwire.FreelayNative
return {
	create = extension.create_freelay,
	generate_profile = extension.generate_profile,
	profile_from_seed = extension.profile_from_seed,
	load_profile = extension.load_profile,
	save_path = function(path)
		error(("freelay: %q is not an absolute path; get one from sys.get_save_file"):format(path), 0)
	end,
}
