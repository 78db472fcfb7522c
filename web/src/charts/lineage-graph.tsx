import { graphlib, layout } from "@dagrejs/dagre";
import { curveBumpX, line } from "d3-shape";
import { useMemo } from "preact/hooks";
import { splitName, type Lineage } from "../api/entity.ts";

const NODE = { width: 184, height: 54 };
const MARGIN = 28;
/** An edge that closes a cycle runs backwards, and must not meet the others at their ends. */
const BACKWARD_SHIFT = 16;

interface Point {
  x: number;
  y: number;
}

const curve = line<Point>(
  (point) => point.x,
  (point) => point.y,
).curve(curveBumpX);

function arrange({ entity, nodes = [], upstreamEdges = [], downstreamEdges = [] }: Lineage) {
  const graph = new graphlib.Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 18, ranksep: 64, marginx: MARGIN, marginy: MARGIN });
  const tables = [entity, ...nodes];
  const edges = [...upstreamEdges, ...downstreamEdges].filter(
    (edge) => edge.fromEntity !== edge.toEntity,
  );
  for (const { id } of tables) graph.setNode(id, { ...NODE });
  for (const edge of edges) graph.setEdge(edge.fromEntity, edge.toEntity, {});
  layout(graph);

  const centre = (id: string) => graph.node(id) as Point;
  const links = edges.map(({ fromEntity, toEntity }) => {
    const [from, to] = [centre(fromEntity), centre(toEntity)];
    const side = (Math.sign(to.x - from.x) * NODE.width) / 2;
    const { points } = graph.edge(fromEntity, toEntity) as { points: Point[] };
    // An edge that passes other tables keeps to the lane that the layout left free for it.
    const lane = points
      .slice(2, -2)
      .filter((_, index) => index % 2 === 0)
      .flatMap(({ x, y }) => [
        { x: x - side, y },
        { x: x + side, y },
      ]);
    const shift = side < 0 ? BACKWARD_SHIFT : 0;
    const path = curve([
      { x: from.x + side, y: from.y - shift },
      ...lane,
      { x: to.x - side, y: to.y - shift },
    ]);
    return {
      path: path ?? "",
      isBackward: side < 0,
      isNear: [fromEntity, toEntity].includes(entity.id),
    };
  });
  const nameOf = new Map(tables.map(({ id, name }) => [id, splitName(name).table]));
  const boxes = tables
    .map(({ id, name }) => {
      const { x, y } = centre(id);
      const sources = edges
        .filter((edge) => edge.toEntity === id)
        .map((edge) => nameOf.get(edge.fromEntity))
        .join(", ");
      return {
        id,
        ...splitName(name),
        sources,
        left: x - NODE.width / 2,
        top: y - NODE.height / 2,
      };
    })
    .sort((a, b) => a.left - b.left || a.top - b.top); // the order of the Tab key
  const { width, height } = graph.graph() as typeof NODE;
  return { boxes, links, width, height };
}

const reveal = (node: HTMLElement | null) => {
  const pane = node?.closest(".scroll");
  if (node && pane) pane.scrollLeft = node.offsetLeft + (NODE.width - pane.clientWidth) / 2;
};

export function LineageGraph({
  lineage,
  hrefOf,
}: {
  lineage: Lineage;
  hrefOf: (id: string) => string;
}) {
  const { boxes, links, width, height } = useMemo(() => arrange(lineage), [lineage]);
  return (
    <div class="scroll lineage">
      <div style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          <marker
            id="arrow"
            viewBox="0 0 8 8"
            refX="8"
            refY="4"
            markerWidth="6"
            markerHeight="6"
            orient="auto"
          >
            <path d="M0 0 8 4 0 8z" fill="context-stroke" />
          </marker>
          {links.map(({ path, isBackward, isNear }) => (
            <path
              class={isNear ? "edge near" : "edge"}
              stroke-dasharray={isBackward ? "5 4" : undefined}
              d={path}
              marker-end="url(#arrow)"
            />
          ))}
        </svg>
        {boxes.map(({ id, schema, table, sources, left, top }) => (
          <a
            key={id}
            ref={id === lineage.entity.id ? reveal : undefined}
            href={hrefOf(id)}
            aria-current={id === lineage.entity.id}
            title={`${schema}.${table}${sources && `, made from ${sources}`}`}
            style={{
              left: `${left}px`,
              top: `${top}px`,
              width: `${NODE.width}px`,
              height: `${NODE.height}px`,
            }}
          >
            <span class="muted small">{schema}</span>
            <strong>{table}</strong>
          </a>
        ))}
      </div>
    </div>
  );
}
