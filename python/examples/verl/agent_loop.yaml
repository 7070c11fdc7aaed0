- name: canvas
  _target_: flowcanvas.verl.CanvasAgentLoop
  turn_tokens: 512
  servers:
    urls: ${oc.env:CANVAS_URL,http://127.0.0.1:8000}
