// The board's sounds. A browser stays mute until the page has been clicked, so the board must show whether it can sound.

const TUNES = {
  stop: { notesHz: [988, 740, 988, 740], everyMs: 2000 },
  warn: { notesHz: [660, 880], everyMs: 10000 },
  lost: { notesHz: [330, 247], everyMs: 5000 },
};
const NOTE_S = 0.16;
const audio = new AudioContext();
let [wanted, last] = [null, { key: null, at: 0 }];

function play(tune) {
  for (const [n, frequency] of TUNES[tune].notesHz.entries()) {
    const note = new OscillatorNode(audio, { frequency, type: "triangle" });
    note.connect(new GainNode(audio, { gain: 0.3 })).connect(audio.destination);
    note.start(audio.currentTime + n * NOTE_S);
    note.stop(audio.currentTime + (n + 0.85) * NOTE_S);
  }
}

function repeat() {
  if (!wanted || audio.state !== "running") return;
  if (wanted.key === last.key && performance.now() - last.at < TUNES[wanted.tune].everyMs) return;
  last = { key: wanted.key, at: performance.now() };
  play(wanted.tune);
}

// Repeats a tune until it is given another, or none. A new `key` sounds at once.
export function sound(tune, key = "") {
  wanted = tune && { tune, key: `${tune} ${key}` };
  repeat();
}

export function offerSound(button) {
  audio.onstatechange = () => {
    button.textContent = audio.state === "running" ? "Test sound" : "Sound is off: turn it on";
    button.classList.toggle("primary", audio.state !== "running");
  };
  audio.onstatechange();
  button.onclick = () => audio.resume().then(() => play("warn"));
  for (const gesture of ["pointerup", "keydown"]) document.addEventListener(gesture, () => audio.resume());
  setInterval(repeat, 500);
}
