// Which of an engine's images are ours, what they take, and removing those that are not needed.

import type { ImageInfo } from "dockerode";
import { z } from "zod";
import { messageOf } from "../../../errors.js";
import { imageNames } from "../../sources.js";
import { type Engine, statusOf } from "../engine/engine.js";
import { isOwnerGone } from "../sweep.js";
import { BOOTSTRAPPED } from "./base-image.js";
import { BUILD_LABEL, IMAGE_LABEL } from "./build.js";
import { recipeFor } from "./images.js";

const NAMES = imageNames();

const OUR_TAG = new RegExp(`^tillgreen/(${[...NAMES, "derived", "project"].join("|")}):[0-9a-f]{16}$`);

/** The last step of an untagged image of ours: our label, or a step of a stage that the first release did not label. Such a stage may hold a password. */
const OUR_LAST_STEP = new RegExp(`${IMAGE_LABEL}|/opt/tillgreen-(packages|project)|-o /supervisor `);

const History = z.array(
  z.object({ Created: z.number(), CreatedBy: z.string(), Comment: z.string().default(""), Size: z.number() }),
);

export interface OurImage {
  id: string;

  /** Our tags of it. An image that a build left behind has none. */
  tags: string[];

  /** It is a language's or the base of this version, or a container uses it. */
  need: "current" | "in_use" | undefined;
}

export class ImageStock {
  private constructor(
    private readonly engine: Engine,

    /** Newest first, which is the order in which they can be removed. */
    readonly ours: readonly OurImage[],
    private readonly layers: ReadonlyMap<string, Map<string, number>>,
  ) {}

  static async read(engine: Engine): Promise<ImageStock> {
    const [images, containers] = await Promise.all([engine.listImages(), engine.listContainers({ all: true })]);
    const current = [BOOTSTRAPPED, ...NAMES.map((name) => recipeFor(name).tag)];
    const layers = new Map<string, Map<string, number>>();
    const ours: OurImage[] = [];

    for (const image of images.toSorted((a, b) => b.Created - a.Created)) {
      const { Id: id } = image;

      // It may have been removed meanwhile.
      const history = History.parse(
        await engine
          .getImage(id)
          .history()
          .catch(() => []),
      );
      layers.set(id, layersIn(history));

      const tags = tagsOf(image).filter((tag) => OUR_TAG.test(tag) || tag === BOOTSTRAPPED);
      if (tags.length === 0 && !isLeftOver(image, history)) continue;

      const isInUse = containers.some(({ ImageID }) => ImageID === id);
      ours.push({
        id,
        tags,
        need: isInUse ? "in_use" : tags.some((tag) => current.includes(tag)) ? "current" : undefined,
      });
    }

    return new ImageStock(engine, ours, layers);
  }

  /** The bytes of all our images, with the layers that they share with others. */
  get size(): number {
    return sumOf(this.layersOf(this.ours));
  }

  /** The bytes that removing these would free: those of the layers that no other image has. */
  sizeOf(images: readonly OurImage[]): number {
    const own = this.layersOf(images);

    for (const [id, layers] of this.layers) {
      if (!images.some((image) => image.id === id)) for (const layer of layers.keys()) own.delete(layer);
    }

    return sumOf(own);
  }

  /** Returns why the engine kept it, if it did. An image that somebody has given a tag of their own only loses ours. */
  async remove({ id, tags }: OurImage): Promise<string | undefined> {
    try {
      for (const name of tags.length > 0 ? tags : [id]) await this.engine.getImage(name).remove();
      return undefined;
    } catch (error) {
      return statusOf(error) === 404 ? undefined : messageOf(error).trim();
    }
  }

  private layersOf(images: readonly OurImage[]): Map<string, number> {
    return new Map(images.flatMap(({ id }) => [...(this.layers.get(id) ?? [])]));
  }
}

function sumOf(layers: ReadonlyMap<string, number>): number {
  return [...layers.values()].reduce((total, size) => total + size, 0);
}

function tagsOf({ RepoTags }: ImageInfo): string[] {
  return (RepoTags ?? []).filter((tag) => tag !== "<none>:<none>");
}

/** A stage of a build that was killed, or an image whose tag another build took. Labels alone may be inherited. */
function isLeftOver(image: ImageInfo, [last]: z.infer<typeof History>): boolean {
  if (tagsOf(image).length > 0) return false;

  const build = image.Labels?.[BUILD_LABEL];
  return build ? isOwnerGone(build, image.Created) : OUR_LAST_STEP.test(`${last?.CreatedBy} ${last?.Comment}`);
}

/** The engine gives a layer's size but not its id. Two images share a layer if they agree on it and on all below it. */
function layersIn(history: z.infer<typeof History>): Map<string, number> {
  let below = "";

  return new Map(history.toReversed().map(({ Created, Size }) => [(below += `${Created}:${Size} `), Size]));
}
