#include "report/topology_drawing.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/graph_layout.h"
#include "report/markup.h"

namespace linksmith::inline report {
namespace {

constexpr double pixels_a_hop = 170;
// With more links than this, link names would clutter the drawing and are omitted.
constexpr std::size_t most_named_links = 24;

std::string text_of(Point point) { return fmt::format("{:.0f},{:.0f}", point.real(), point.imag()); }

template <class Key>
Mark mark_of(const std::map<Key, Mark>& marks, const Key& key) {
  return marks.contains(key) ? marks.at(key) : Mark{};
}

class Drawing {
 public:
  Drawing(const Topology& topology, const DrawingMarks& marks)
      : names_(topology.nodes()), hosts_(names_.size()) {
    for (const std::string& name : names_) indices_.emplace(name, indices_.size());
    std::vector<std::pair<std::size_t, std::size_t>> edges;
    for (const Link& link : topology.links) {
      if (indices_.emplace(link.nodes[1], names_.size()).second) names_.push_back(link.nodes[1]);
      edges.emplace_back(indices_[link.nodes[0]], indices_[link.nodes[1]]);
    }
    for (const auto& [nodes, mark] : marks.strays)
      edges.emplace_back(indices_[nodes.first], indices_[nodes.second]);
    places_ = place_vertices(names_.size(), edges);
    for (Point& place : places_) place *= names_.size() < 5 ? 1.5 * pixels_a_hop : pixels_a_hop;
  }

  void add_link(const Link& link, const DrawingMarks& marks, bool named) {
    const Point middle = bend(link.nodes[0], link.nodes[1]);
    std::size_t labels = 0;
    for (const std::size_t side : {0U, 1U}) {
      const DirectionName name = LinkDirection(link, side).name();
      const Mark mark = mark_of(marks.directions, name);
      const Point from = places_[indices_[name.from]];
      const Point to = places_[indices_[name.to]];
      const Point ahead = (to - from) / std::abs(to - from);
      // Each direction is offset to its right, and has half an arrowhead two thirds of the way along.
      const Point right = ahead * Point(0, 4);
      const Point control = 2.0 * middle - (from + to) / 2.0;
      const Point head = (from + 4.0 * control + 4.0 * to) / 9.0 + right;
      (mark.kind == "fail" ? upper_ : lower_) +=
          fmt::format(R"(<path class="way {}" d="M{} Q{} {} M{} L{}"><title>{}</title></path>)", mark.kind,
                      text_of(from + right), text_of(control + right), text_of(to + right), text_of(head),
                      text_of(head - 11.0 * ahead + 1.8 * right), escaped(name.text() + mark.note));
      if (!mark.label.empty())
        add_label(middle + Point(0, 20 + 15 * static_cast<double>(labels++)), mark,
                  name.from + "\u2192" + name.to + ": ");
    }
    if (named && !link.in_lan) add_label(middle - Point(0, 16), {"", link.name}, "");
  }

  void add_stray(const std::string& from, const std::string& to, const Mark& mark) {
    const Point middle = bend(from, to);
    const Point a = places_[indices_[from]];
    const Point b = places_[indices_[to]];
    upper_ += fmt::format(R"(<path class="way stray {}" d="M{} Q{} {}"><title>{}</title></path>)", mark.kind,
                          text_of(a), text_of(2.0 * middle - (a + b) / 2.0), text_of(b),
                          escaped("not in the topology" + mark.note));
    add_label(middle, mark, "");
  }

  std::string finish(const DrawingMarks& marks) {
    std::string nodes;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const Mark mark = mark_of(marks.nodes, names_[i]);
      const double width = 20 + 7.5 * static_cast<double>(names_[i].size());
      cover(places_[i], width);
      nodes += fmt::format(
          R"svg(<g class="node {} {}" transform="translate({})"><title>{}</title>)svg"
          R"(<rect x="{:.0f}" y="-13" width="{:.0f}" height="26" rx="{}"/><text>{}</text></g>)",
          i < hosts_ ? "host" : "lan", mark.kind, text_of(places_[i]), escaped(names_[i] + mark.note),
          -width / 2, width, i < hosts_ ? 13 : 2, escaped(names_[i]));
      if (!mark.label.empty() && mark.label != "isolation") add_label(places_[i] - Point(0, 26), mark, "");
    }
    const Point size = most_ - least_;
    return fmt::format(
        R"(<svg role="img" aria-label="the topology" width="{0:.0f}" height="{1:.0f}" viewBox="{2} {0:.0f} {1:.0f}">{3}</svg>)",
        size.real(), size.imag(), text_of(least_), lower_ + upper_ + nodes + labels_);
  }

 private:
  // Returns the midpoint for the next line between two vertices. The first line is straight, and parallel
  // lines curve to alternate sides.
  Point bend(const std::string& from, const std::string& to) {
    const auto [a, b] = std::minmax(indices_[from], indices_[to]);
    const int number = lines_[{a, b}]++;
    const Point along = places_[b] - places_[a];
    const int step = (number + 1) / 2 * (number % 2 == 0 ? 1 : -1);
    const Point middle = places_[a] + along / 2.0 + along / std::abs(along) * Point(0, 55.0 * step);
    cover(middle, 0);
    return middle;
  }

  void add_label(Point place, const Mark& mark, const std::string& before) {
    cover(place, 7.5 * static_cast<double>(before.size() + mark.label.size()));
    labels_ += fmt::format(R"(<text class="label {}" x="{:.0f}" y="{:.0f}">{}</text>)", mark.kind,
                           place.real(), place.imag(), escaped(before + mark.label));
  }

  void cover(Point place, double width) {
    const Point reach(width / 2 + 10, 25);
    least_ = {std::min(least_.real(), (place - reach).real()),
              std::min(least_.imag(), (place - reach).imag())};
    most_ = {std::max(most_.real(), (place + reach).real()), std::max(most_.imag(), (place + reach).imag())};
  }

  std::vector<std::string> names_;  // the nodes, and then the LANs
  std::size_t hosts_;
  std::map<std::string, std::size_t> indices_;
  std::vector<Point> places_;
  std::map<std::pair<std::size_t, std::size_t>, int> lines_;
  std::string lower_;
  std::string upper_;
  std::string labels_;
  Point least_;
  Point most_;
};

}  // namespace

std::string topology_as_svg(const Topology& topology, const DrawingMarks& marks) {
  Drawing drawing(topology, marks);
  for (const Link& link : topology.links)
    drawing.add_link(link, marks, topology.links.size() <= most_named_links);
  for (const auto& [nodes, mark] : marks.strays) drawing.add_stray(nodes.first, nodes.second, mark);
  return drawing.finish(marks);
}

}  // namespace linksmith::inline report
