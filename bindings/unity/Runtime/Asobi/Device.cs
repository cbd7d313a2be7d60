#nullable enable
using System;
using System.Threading.Tasks;
using Tickwire;

namespace Asobi
{
    /// <summary>The only way back into a guest's account.</summary>
    public struct DeviceCredentials
    {
        public string DeviceId;
        public string DeviceSecret;
    }

    public interface IDeviceStore
    {
        /// <summary>
        /// Gives false if nothing is saved, after which new credentials are. For damaged ones, throw.
        /// </summary>
        bool TryLoad(out DeviceCredentials creds);

        void Save(DeviceCredentials creds);

        void Clear();
    }

    public class DeviceOptions
    {
        public IDeviceStore? Store;

        /// <summary>Gives this many secret random bytes, in place of the system's source.</summary>
        public Func<int, byte[]>? RandomBytes;

        /// <summary>The id for new credentials, in place of a random one.</summary>
        public string? DeviceId;
    }

    public static class DeviceCredential
    {
        const int IdBytes = 16, SecretBytes = 32;

        public static unsafe DeviceCredentials Generate(DeviceOptions? opts = null)
        {
            if (opts?.RandomBytes is { } random)
            {
                var secret = Draw(random, SecretBytes);
                return new() { DeviceId = opts.DeviceId ?? Draw(random, IdBytes), DeviceSecret = secret };
            }
            tickwire_device device;
            var code = Native.tickwire_asobi_generate_device(&device);
            if (code != 0) throw new TickwireException((ErrorKind)code, "the system gave no random bytes");
            var id = opts?.DeviceId ?? Utf8.DecodeTerminated(device.id);
            return new DeviceCredentials { DeviceId = id, DeviceSecret = Utf8.DecodeTerminated(device.secret) };
        }

        static string Draw(Func<int, byte[]> random, int count) => random(count) is { } bytes && bytes.Length >= count
            ? Convert.ToBase64String(bytes, 0, count)
            : throw new InvalidOperationException($"RandomBytes gave fewer than the {count} bytes asked for");

        /// <summary>
        /// The stored credentials, or new ones if the store has none. Damaged ones throw, and are kept.
        /// </summary>
        public static DeviceCredentials LoadOrCreate(DeviceOptions? opts = null)
        {
            if (opts?.Store != null && opts.Store.TryLoad(out var stored))
            {
                return Fault(stored) is { } fault ? throw Damaged("the stored", fault) : stored;
            }
            var made = Generate(opts);
            opts?.Store?.Save(made);
            return made;
        }

        public static void Clear(DeviceOptions? opts = null) => opts?.Store?.Clear();

        public static async Task<T> SignInAsync<T>(DeviceOptions? opts, Func<string, string, Task<T>> guest)
        {
            var credentials = LoadOrCreate(opts);
            return await guest(credentials.DeviceId, credentials.DeviceSecret);
        }

        /// <summary>Why the server would refuse these, if it would.</summary>
        internal static string? Fault(DeviceCredentials credentials)
        {
            if (string.IsNullOrEmpty(credentials.DeviceId)) return "there is no device_id";
            var secret = credentials.DeviceSecret ?? "";
            var isWhole = Convert.TryFromBase64String(secret, new byte[secret.Length], out var length)
                && length >= SecretBytes;
            return isWhole ? null : $"device_secret is not base64 of {SecretBytes} bytes";
        }

        internal static AsobiException Damaged(string which, string fault)
        {
            var message = $"{which} guest credentials are damaged: {fault}. They have been left as they are; "
                + "Auth.ClearGuestDevice() gives up that guest and lets a new one be made";
            var error = new AsobiError { error = message, code = "damaged_credentials" };
            return new AsobiException(ErrorKind.InvalidState, -1, message, error);
        }
    }

    /// <summary>Keeps a guest in PlayerPrefs, in the official SDK's form.</summary>
    public class PlayerPrefsDeviceStore : IDeviceStore
    {
        readonly string _key;

        public PlayerPrefsDeviceStore(string key = "asobi_guest_device") => _key = key;

        public bool TryLoad(out DeviceCredentials creds)
        {
            creds = default;
            var saved = Engine.Load(_key);
            if (saved == "") return false;
            string? fault;
            try
            {
                creds = Json.Read(saved, value => new DeviceCredentials
                {
                    DeviceId = value["device_id"].AsString() ?? "",
                    DeviceSecret = value["device_secret"].AsString() ?? "",
                });
                fault = DeviceCredential.Fault(creds);
            }
            catch (TickwireException refusal) { fault = refusal.Message; }
            return fault == null ? true : throw DeviceCredential.Damaged($"PlayerPrefs \"{_key}\": the", fault);
        }

        public void Save(DeviceCredentials creds) =>
            Engine.Save(_key,
                new Payload().Add("device_id", creds.DeviceId).Add("device_secret", creds.DeviceSecret).ToJson());

        public void Clear() => Engine.Save(_key, null);
    }
}
