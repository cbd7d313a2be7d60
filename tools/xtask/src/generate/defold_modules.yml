- name: tickwire
  type: table
  desc: The native extension, which is absent on HTML5. Games use it through asobi.client and freelay.freelay.
  members:
  - name: version
    type: string
    desc: The library's version.

- name: freelay
  type: table
  desc: Serverless lobbies and encrypted sessions, from require("freelay.freelay").
  members:
  - name: new
    type: function
    desc: Makes a client, with open, join, connect_peer and on. It needs no update.
    parameters:
    - {name: settings, type: table, desc: "app_id and broker_urls, and any other of the addon's settings."}
    returns:
    - {name: client, type: table}
  - name: typed
    type: function
    desc: Gives a value a Godot type, such as Vector2, to send it as.
    parameters:
    - {name: name, type: string}
    - {name: value, type: [table, string, number]}
  - name: bytes
    type: function
    desc: A string to send as a PackedByteArray.
    parameters:
    - {name: bytes, type: string}
  - name: RelayProfile
    type: table
    members:
    - name: generate
      type: function
      desc: Makes a new identity, with peer_id, public_key and save.
    - name: from_seed
      type: function
      desc: Makes the identity that 32 secret bytes stand for.
      parameters:
      - {name: seed, type: string}
    - name: load_from
      type: function
      desc: Reads a saved profile, or gives nil and the cause.
      parameters:
      - {name: path, type: string}
      - {name: password, type: string, optional: true}

- name: asobi
  type: table
  desc: A client for an Asobi server, from require("asobi.client").
  members:
  - name: create
    type: function
    desc: Makes a client, with auth, realtime and the REST modules. It needs no update.
    parameters:
    - {name: host, type: [string, table], desc: "A host, or all the options in one table."}
    - {name: port, type: number, optional: true}
    - {name: use_ssl, type: boolean, optional: true}
    returns:
    - {name: client, type: table}
  - name: quick_start
    type: function
    desc: Signs in as this device's guest, connects and queues for a match.
    parameters:
    - {name: opts, type: table, desc: "host, ssl, port, mode, on_signed_in, on_queued, on_matched, on_state, on_failed."}
    returns:
    - {name: client, type: table}
  - name: api
    type: table
    desc: Every operation. Its callback is given the data, or nil and an error.
    members:
