#pragma once

#include <string>
#include <string_view>

#include "report/facts.hpp"

namespace weft::report {

/// All that the page shows, as JSON that holds no '<'. page/data.js gives its types.
std::string page_data(const Facts& facts);

/// The page around its data. With "null" for data, it asks the server that it came from.
std::string page(std::string_view data);

std::string dot(const Facts& facts);

}  // namespace weft::report
