#nullable enable
using System;

namespace Tickwire
{
    /// <summary>A call that was refused, or a request that failed. The message names the cause.</summary>
    public class TickwireException : Exception
    {
        /// <summary>The class of the failure. <see cref="ErrorKind.Refused"/> means that the peer answered.</summary>
        public ErrorKind Kind { get; }

        public TickwireException(ErrorKind kind, string message) : base(message) => Kind = kind;
    }
}
