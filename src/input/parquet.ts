import { parquetMetadata, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { messageOf, TillgreenError } from "../errors.js";
import { LARGEST_FILE, MOST_RECORDS, tooLarge, tooMany } from "./bounds.js";
import { recordOf, type FileRecord } from "./file-record.js";

export async function parquetRecords(file: string, bytes: Buffer): Promise<FileRecord[]> {
  const { buffer } = new Uint8Array(bytes);
  let rows: Record<string, unknown>[];

  try {
    const metadata = parquetMetadata(buffer);
    const columns = metadata.row_groups.flatMap((group) => group.columns);

    if (metadata.num_rows > MOST_RECORDS) throw tooMany(file);
    if (sum(columns.map(({ meta_data }) => Number(meta_data?.total_uncompressed_size))) > LARGEST_FILE)
      throw tooLarge(file);

    rows = await parquetReadObjects({ file: buffer, metadata, compressors });
  } catch (error) {
    if (error instanceof TillgreenError) throw error;
    throw new TillgreenError(`${file}: this Parquet file is damaged or cut off (${messageOf(error)}). Fetch it again.`);
  }

  // A dictionary can repeat one long text in every row, so the size that matters shows only now.
  let size = 0;

  return rows.map((row, index) => {
    // A column is null in the rows that would not have its key in JSON.
    const present = Object.entries(row).filter(([, value]) => value !== null && value !== undefined);
    const json = JSON.stringify(Object.fromEntries(present), withoutBigints);

    size += json.length;
    if (size > LARGEST_FILE) throw tooLarge(file);

    return recordOf(JSON.parse(json), `${file}: row ${index + 1}`);
  });
}

function withoutBigints(_key: string, value: unknown): unknown {
  if (typeof value !== "bigint") return value;

  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
