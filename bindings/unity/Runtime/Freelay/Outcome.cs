#nullable enable
using System.Threading.Tasks;
using Tickwire;

namespace Freelay
{
    /// <summary>Something that happens once, or turns out never to, as a task.</summary>
    internal sealed class Outcome
    {
        readonly TaskCompletionSource<bool> _source = new();

        public Task Task => _source.Task;

        public void Succeed() => _source.TrySetResult(true);

        public void Cancel() => _source.TrySetCanceled();

        public void Fail(string reason)
        {
            // Reading the exception marks it as seen: a game that uses the events never looks at the task.
            if (_source.TrySetException(new TickwireException(ErrorKind.Disconnected, reason))) _ = Task.Exception;
        }
    }
}
