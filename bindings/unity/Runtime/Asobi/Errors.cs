#nullable enable
using System;
using Tickwire;

namespace Asobi
{
    [Serializable]
    public class AsobiError
    {
        /// <summary>The cause, for a developer to read.</summary>
        public string error = "";

        /// <summary>
        /// What to branch on: the server's code, such as auth.invalid_credentials, or one such as timeout.
        /// </summary>
        public string code = "";
    }

    /// <summary>A request that failed, or that was refused before it was sent.</summary>
    public class AsobiException : TickwireException
    {
        /// <summary>The HTTP status, or -1 on the socket and where no reply came.</summary>
        public int StatusCode { get; }

        /// <summary>The code and the cause, or null for a request that was never sent.</summary>
        public AsobiError? Error { get; }

        /// <summary>The server's details as JSON text, if it gave any.</summary>
        public string? DetailsJson { get; }

        public AsobiException(int statusCode, string message, AsobiError? error = null)
            : this(ErrorKind.Refused, statusCode, message, error) { }

        internal AsobiException(ErrorKind kind, int statusCode, string message, AsobiError? error,
            string? details = null)
            : base(kind, message) => (StatusCode, Error, DetailsJson) = (statusCode, error, details);
    }

    /// <summary>An RPC on the socket that the server's method refused.</summary>
    public class AsobiRpcException : TickwireException
    {
        public string Code { get; }

        public string? DetailsJson { get; }

        public AsobiRpcException(string code, string message, string? detailsJson = null)
            : base(ErrorKind.Refused, message) => (Code, DetailsJson) = (code, detailsJson);
    }
}
