using System.Collections.Generic;
using Asobi;
using Tickwire;
using UnityEngine;

public class WorldView : MonoBehaviour
{
    public string host = "localhost";
    public int port = 8084;

    readonly Dictionary<uint, Transform> cubes = new();
    readonly Payload input = new();
    AsobiClient client;

    async void Start()
    {
        client = new AsobiClient(host, port);
        var realtime = client.Realtime;
        realtime.RequestDatagram = true;
        realtime.Motion.Enable();
        realtime.Entities.OnAdded += entity =>
            cubes[entity.Handle] = GameObject.CreatePrimitive(PrimitiveType.Cube).transform;
        realtime.Entities.OnRemoved += entity =>
        {
            if (cubes.Remove(entity.Handle, out var cube)) Destroy(cube.gameObject);
        };

        await client.Auth.GuestDeviceAsync();
        await realtime.ConnectAsync();
        await realtime.WorldFindOrCreateAsync("arena");
    }

    // Fifty times a second, which is under the server's limit of sixty messages.
    void FixedUpdate()
    {
        var (dx, dy) = (Input.GetAxisRaw("Horizontal"), Input.GetAxisRaw("Vertical"));
        if (client == null || (dx == 0 && dy == 0)) return;
        client.Realtime.TrySendWorldInput(input.Clear().Add("kind", "move").Add("dx", dx).Add("dy", dy));
    }

    void Update()
    {
        if (client == null) return;
        var handles = client.Realtime.Entities.Handles;
        var x = client.Realtime.Motion.Column("x");
        var y = client.Realtime.Motion.Column("y");
        for (var i = 0; i < handles.Length; i++)
        {
            if (!double.IsNaN(x[i] + y[i])) cubes[handles[i]].position = new Vector3((float)x[i], (float)y[i], 0);
        }
    }

    void OnDestroy() => client?.Dispose();
}
