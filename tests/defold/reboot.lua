-- Each boot ends with live clients. The next finds the same guest and the saved token, and no thread of the last.

local asobi = require("asobi.client")
local t = require("harness")

t.wait(function() return t.threads() == 1 end)

local client, marker = asobi.create({ url = t.url }), sys.get_save_file("test", "reboot")
if engine.boot > 1 then
	assert(t.ok(client.economy.get_wallets, client).wallets)
end
local player_id = t.ok(client.auth.guest_device, client, { file = "reboot" }).player_id
if engine.boot > 1 then
	t.equal(player_id, sys.load(marker).player_id)
end
sys.save(marker, { player_id = player_id })

t.ok(client.realtime.connect, client.realtime)
t.enter(client.realtime, "arena")
client.realtime:rpc("sandbox.never", {}, error)
t.lobby(require("freelay.freelay").new({ app_id = "reboot", broker_urls = t.broker_urls }))
return engine.boot < 3 and "reboot" or nil
