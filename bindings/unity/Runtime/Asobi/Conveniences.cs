#nullable enable
using System;
using System.Linq;
using System.Threading.Tasks;
using Tickwire;

// The official members that are not simply one operation with its own arguments, or one field of a reply.
namespace Asobi
{
    public sealed partial class AsobiAuth
    {
        /// <summary>Signs in as this device's guest, who is made and saved the first time.</summary>
        /// <exception cref="AsobiException">
        /// Also when the saved credentials are damaged. They are left as they are.
        /// </exception>
        public Task<AuthResponse> GuestDeviceAsync(DeviceOptions? opts = null)
        {
            var store = opts?.Store ?? new PlayerPrefsDeviceStore();
            var stored =
                new DeviceOptions { Store = store, RandomBytes = opts?.RandomBytes, DeviceId = opts?.DeviceId };
            return DeviceCredential.SignInAsync(stored, GuestAsync);
        }

        /// <summary>Forgets this device's guest, for good.</summary>
        public void ClearGuestDevice(IDeviceStore? store = null) => (store ?? new PlayerPrefsDeviceStore()).Clear();

        /// <summary>Signs out here, and on the server if it can be reached.</summary>
        public async Task LogoutAsync()
        {
            try { await _session.Send(Route.Rest, "auth.logout", new Payload()); }
            catch (AsobiException) { /* The tokens are gone either way. */ }
        }

        [Obsolete("The server goes on accepting the refresh token after this. Use LogoutAsync.")]
        public void Logout() => _session.Tokens.Set(null, null, null);
    }

    /// <summary>What to change in a profile. A field that is left null keeps its value.</summary>
    [Serializable]
    public class PlayerUpdateRequest
    {
        public string? display_name;
        public string? avatar_url;

        /// <summary>A JSON object.</summary>
        public string? metadata;
    }

    public sealed partial class AsobiPlayers
    {
        public Task<Player> GetSelfAsync() => GetAsync(_session.Tokens.PlayerId!);

        public Task<Player> UpdateAsync(string playerId, PlayerUpdateRequest update)
        {
            var arguments = new Payload().Put("player_id", playerId).Put("display_name", update.display_name);
            arguments.Put("avatar_url", update.avatar_url).PutJson("metadata", update.metadata);
            return _session.Call(Route.Rest, "players.update", arguments, Player.Read);
        }
    }

    public sealed partial class AsobiLeaderboards
    {
        public Task<LeaderboardResponse> GetAroundSelfAsync(string leaderboardId, int range = 5) =>
            GetAroundPlayerAsync(leaderboardId, _session.Tokens.PlayerId!, range);
    }

    /// <summary>
    /// What to change in a group. A text left null and a size left 0 keep their values; open is always sent.
    /// </summary>
    [Serializable]
    public class UpdateGroupRequest
    {
        public string? name;
        public string? description;
        public int max_members;
        public bool open;
    }

    public sealed partial class AsobiSocial
    {
        public Task<Friendship> AcceptFriendAsync(string friendId) => UpdateFriendAsync(friendId, "accepted");

        public Task<Friendship> BlockFriendAsync(string friendId) => UpdateFriendAsync(friendId, "blocked");

        public Task<Group> UpdateGroupAsync(string groupId, UpdateGroupRequest update)
        {
            var arguments = new Payload().Put("group_id", groupId).Put("name", update.name).Add("open", update.open);
            arguments.Put("description", update.description);
            if (update.max_members != 0) arguments.Add("max_members", update.max_members);
            return _session.Call(Route.Rest, "groups.update", arguments, Group.Read);
        }
    }

    public partial class LiveMatch
    {
        public bool HasCapacity => player_count < max_players;
    }

    public partial class WorldInfo
    {
        public bool HasCapacity => player_count < max_players;
    }

    public partial class WorldTerrainChunk
    {
        public int CoordX => coords.ElementAtOrDefault(0);

        public int CoordY => coords.ElementAtOrDefault(1);
    }
}
