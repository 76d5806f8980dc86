// The passes, each in the file of its name, which describes it. pipeline.cpp has their order.
//
// A pass takes and leaves a graph that verifies and has no unreachable predecessor. It answers whether it made a
// change that may give the other passes more to do.
#pragma once

#include "ir/core/graph.h"

namespace tj::ir {

bool cse(Graph& graph);
bool dce(Graph& graph);
bool simplify_cfg(Graph& graph);
bool escape(Graph& graph);
bool hoist(Graph& graph);
bool check_bounds_ahead(Graph& graph);
bool ranges(Graph& graph);
bool divide(Graph& graph);
bool form_selects(Graph& graph);
bool cancel_refcounts(Graph& graph);
bool remove_dead_stores(Graph& graph);

}  // namespace tj::ir
