import { Listener, type Event, type Model } from "../dist/index.js";
import { byId, element, report } from "./dom.js";

const FILE_RATE = 16000;
/** Passes the microphone's samples to the page. It is loaded from text, so that the page needs no server. */
const TAP = `registerProcessor("tap", class extends AudioWorkletProcessor {
  process([[samples]]) {
    if (samples) this.port.postMessage(samples);
    return true;
  }
})`;

function show(events: Event[]): void {
  for (const { kind, text, intent, slots } of events) {
    const meaning = `${intent}(${slots.map(({ name, value }) => `${name}: ${value}`).join(", ")})`;
    const parts =
      kind === "rejected" ? ["Not a command"] : [`“${text}” `, element("code", kind === "command" ? meaning : kind)];
    byId("events").prepend(element("li", ...parts));
    byId("events").children[8]?.remove();
  }
}

async function listenToFile(model: Model, file: File): Promise<string> {
  const audio = await new OfflineAudioContext(1, 1, FILE_RATE).decodeAudioData(await file.arrayBuffer());
  const mono = new OfflineAudioContext(1, audio.length, FILE_RATE);
  const source = new AudioBufferSourceNode(mono, { buffer: audio });
  source.connect(mono.destination);
  source.start();
  const samples = (await mono.startRendering()).getChannelData(0);
  const [listener, started] = [new Listener(model, { sampleRate: FILE_RATE }), performance.now()];
  const events = listener.listen(samples);
  listener.close();
  show(events);
  return `${events.length > 0 ? "" : "No speech in "}${audio.duration.toFixed(1)} s of audio · ${(performance.now() - started).toFixed(0)} ms`;
}

/** Starts listening, and gives the function that stops it. */
async function openMicrophone(model: Model): Promise<() => void> {
  const stream = await navigator.mediaDevices.getUserMedia({
    audio: { noiseSuppression: false, autoGainControl: false },
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule(`data:text/javascript,${encodeURIComponent(TAP)}`);
  const listener = new Listener(model, { sampleRate: context.sampleRate });
  const tap = new AudioWorkletNode(context, "tap", {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: "explicit",
  });
  tap.port.onmessage = ({ data }: MessageEvent<Float32Array>) => show(listener.feed(data));
  context.createMediaStreamSource(stream).connect(tap);
  return () => {
    tap.port.onmessage = null;
    for (const track of stream.getTracks()) track.stop();
    void context.close();
    show(listener.finish());
    listener.close();
  };
}

export function startListening(model: Model): void {
  const [button, picker] = [byId<HTMLButtonElement>("microphone"), byId<HTMLInputElement>("recording")];
  let stop: (() => void) | undefined;
  const toggle = async (): Promise<string> => {
    stop = stop ? void stop() : await openMicrophone(model);
    button.textContent = stop ? "Stop" : "Use the microphone";
    return stop ? "Listening" : "";
  };
  button.onclick = async () => {
    button.disabled = true;
    await report("listen", toggle);
    button.disabled = false;
  };
  picker.onchange = () => picker.files?.[0] && report("listen", () => listenToFile(model, picker.files![0]));
}
