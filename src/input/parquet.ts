import { type AsyncBuffer, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { messageOf, TillgreenError } from "../errors.js";
import { LARGEST_ROW_GROUP } from "./bounds.js";
import { parseJson, stringifyJson } from "./exact-json.js";
import { type FileRecord, recordOf } from "./file-record.js";
import { showSize } from "./quantity.js";

/** Reads one row group at a time, which is the least that the format allows. */
export async function* parquetRecords(file: string, content: AsyncBuffer): AsyncGenerator<FileRecord> {
  const damaged = (error: unknown): never => {
    throw new TillgreenError(`${file}: this Parquet file is damaged or cut off (${messageOf(error)}). Fetch it again.`);
  };
  const metadata = await parquetMetadataAsync(content).catch(damaged);

  if (metadata.row_groups.some(({ total_byte_size }) => total_byte_size > LARGEST_ROW_GROUP)) {
    throw new TillgreenError(
      `${file}: a row group is larger than ${showSize(LARGEST_ROW_GROUP)}. Write the file with smaller ones, or as JSON Lines.`,
    );
  }

  let rowStart = 0;
  for (const { num_rows } of metadata.row_groups) {
    const group = { rowStart, rowEnd: rowStart + Number(num_rows) };

    for (const row of await parquetReadObjects({ file: content, metadata, compressors, ...group }).catch(damaged)) {
      // A column is null in the rows that would not have its key in JSON.
      const present = Object.entries(row).filter(([, value]) => value !== null && value !== undefined);

      yield recordOf(parseJson(stringifyJson(Object.fromEntries(present))), `${file}: row ${++rowStart}`);
    }
  }
}
