import { ValueCache } from "@/lib/json/value-cache";
import type { Limits } from "@/lib/model/limits";
import type { ImportedLog } from "@/lib/model/log";
import { Budget } from "./budget";
import { Collector } from "./collector";
import { JsonRecords } from "./files/json-records";
import { RecordReader } from "./formats/record-reader";
import { importedLog } from "./imported-log";

/** One file of JSON text that is still being written. Its requests get the keys that an import of the whole file gives them. */
export class GrowingLog {
  private readonly collector: Collector;
  private readonly records: JsonRecords;

  constructor(name: string, limits: Limits) {
    this.collector = new Collector({ limits, cache: new ValueCache() }, new Budget(limits));
    const { json, budget } = this.collector;
    this.records = new JsonRecords(new RecordReader(this.collector).sinkFor(this.collector.open(name)), json, budget);
  }

  write(chunk: Uint8Array): void {
    this.collector.budget.receive(chunk.length);
    this.records.write(chunk);
  }

  /** A record that is half written waits for its rest. */
  soFar(): ImportedLog {
    this.records.flush();
    return importedLog(this.collector);
  }
}
