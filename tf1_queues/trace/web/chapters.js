// The parts of the lesson's text that follow the sliders.

const CLASS_LOOKS = range(CLASSES).map((n) => ({ mark: "ABCD"[n], colour: COLOURS[n], label: `class ${"ABCD"[n]}` }));
const lookOf = (record) => ({ ...CLASS_LOOKS[classOf(record)], title: `record ${record + 1}` });

function showCode({ capacity, floor, threads, batchSize, keepLast }) {
  setText(byId("recipe"), `_, record = reader.read(filename_queue)
image = decode(record)  # [28, 28]
images = tf.train.shuffle_batch(
    [image], batch_size=${batchSize},
    capacity=${capacity}, min_after_dequeue=${floor},
    num_threads=${threads}${keepLast ? ",\n    allow_smaller_final_batch=True" : ""})  # [${keepLast ? "None" : batchSize}, 28, 28]`);
  setText(byId("dataset"), `Dataset = tf.data.Dataset
dataset = (
    Dataset.from_tensor_slices(files)
    .repeat(num_epochs)
    .flat_map(tf.data.TFRecordDataset)
    .map(decode, num_parallel_calls=${threads})
    .shuffle(${capacity})
    .batch(${batchSize}, drop_remainder=${keepLast ? "False" : "True"})
    .prefetch(2)
)
for images in dataset:
    train(images)`);
}

function showCounts({ batches, dropped }, { batchSize }) {
  const whole = batches.filter((batch) => batch.members.length === batchSize).length;
  const short = whole < batches.length ? ` and one of ${batches.at(-1).members.length}` : "";
  const lost = dropped.length ? `${count(dropped.length, "example")} dropped` : "nothing dropped";
  byId("counts").replaceChildren("With your settings: ", el("strong", {}, `${count(whole, "batch")} of ${batchSize}${short}, and ${lost}.`));
}

function showBalance({ threads, batchSize, speed }) {
  const [supply, demand] = [threads * READS_A_SECOND, +(speed * batchSize).toFixed(1)];
  const verdict =
    supply < demand ? "Input-starved: the queue stays low and the consumer waits. More threads would help." :
    supply > demand ? "The consumer is the bottleneck: the queue fills and the threads wait. More threads would not help." :
    "The two run at the same pace.";
  byId("balance").replaceChildren(`The threads can supply ${supply} examples a second, and the consumer can use ${demand}. `, el("strong", {}, verdict));
}

function showMixing(run, settings) {
  const compared = (capacity) => simulate({ capacity, floor: capacity - 1, threads: 2, batchSize: 12, speed: 0.5 });
  const panels = [["A queue of 10", compared(10)], ["A queue of 200", compared(200)], [`Your queue of ${settings.capacity}`, run]];
  byId("mixing").replaceChildren(...panels.map(([title, each]) => {
    const { classes } = mixingOf(each);
    return el("div", {}, el("h3", {}, title),
      el("p", { class: "quiet" }, `${classes.toFixed(1)} classes a batch, on average`),
      el("div", { class: "columns", "aria-hidden": true }, each.batches.map((batch) => cellsOf(batch.members.map(lookOf)))));
  }));
}
