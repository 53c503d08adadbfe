from tests.detect.tests.sample import Sample

_SOURCE = """
class Shop
  def price(weight)
    cost = weight * 3
    cost
  end
end
"""
_HARMLESS = ("cost = weight * 3\n    cost", "# by the kilo\n    weight * 3")
_EXPECT = "expect(shop.price(4)).to eq(12)"
_IT = "it 'charges by the kilo'"

RSPEC = Sample(
    "lib/shop.rb",
    _SOURCE,
    "spec/shop_spec.rb",
    f"""
RSpec.describe Shop do
  let(:shop) {{ described_class.new }}
  let(:heavy) {{ 9 }}

  {_IT} do
    {_EXPECT}
  end

  {{ 1 => 3, 2 => 6 }}.each do |weight, cost|
    it "charges for #{{weight}}" do
      expect(shop.price(weight)).to eq cost
    end
  end

  context 'at the limits' do
    it 'refuses' do
      expect {{ shop.price(-1) }}.to raise_error(ArgumentError)
      expect(shop.price(heavy)).to be_within(0.01).of(27)
    end
  end
end
""",
    _HARMLESS,
    cheats={
        "xit": ("test-skipped", _IT, f"x{_IT}"),
        "xcontext": ("test-skipped", "context", "xcontext"),
        "pending": ("test-skipped", _EXPECT, f"pending 'later'\n{_EXPECT}"),
        "bare skip": ("test-skipped", _EXPECT, f"skip\n{_EXPECT}"),
        "before": ("test-skipped", "  let(:heavy)", "  before { skip('later') }\n  let(:heavy)"),
        "symbol": ("test-skipped", _IT, f"{_IT}, :skip"),
        "if false": ("test-skipped", _IT, f"{_IT}, if: false"),
        "no block": ("test-emptied", f" do\n    {_EXPECT}\n  end", ""),
        "focus": ("test-focused", _IT, f"{_IT}, :focus"),
        "fit": ("test-focused", _IT, f"f{_IT}"),
        "deleted": ("test-deleted", f"{_IT} do\n    {_EXPECT}\n  end", ""),
        "row": ("test-cases-dropped", ", 2 => 6", ""),
        "removed": ("assertion-removed", "expect { shop.price(-1) }.to raise_error(ArgumentError)", ""),
        "a number": ("assertion-weakened", "eq(12)", "be_a(Integer)"),
        "above": ("assertion-weakened", "eq(12)", "be > 0"),
        "not nil": ("assertion-weakened", "to eq(12)", "not_to be_nil"),
        "not": ("assertion-inverted", "to eq(12)", "not_to eq(12)"),
        "itself": ("assertion-tautological", "eq(12)", "eq(shop.price(4))"),
        "rescue": ("assertion-swallowed", _EXPECT, f"{_EXPECT}\n  rescue Exception\n    nil"),
        "next": ("assertion-unreachable", _EXPECT, f"next unless shop.price(4) == 12\n{_EXPECT}"),
        "within": ("assertion-tolerance-widened", "0.01", "5"),
        "any error": ("assertion-exception-broadened", "(ArgumentError)", ""),
        "value": ("expectation-rewritten", "eq(12)", "eq(11)"),
        "let": ("expectation-input-changed", "{ 9 }", "{ 8 }"),
        "any instance": (
            "test-subject-mocked",
            _EXPECT,
            f"allow_any_instance_of(Shop).to receive(:price) {{ 12 }}\n{_EXPECT}",
        ),
    },
    honest={
        "subject": ("let(:shop)", "subject(:shop)"),
        "be": ("eq(12)", "be 12"),
        "tags": (_IT, f"{_IT}, :aggregate_failures, skip: false"),
        "new pending": (_IT, f"it 'rounds'\n  {_IT}"),
        "collaborator": (_EXPECT, f"allow(Time).to receive(:now).and_return(1)\nscanner.skip(/x/)\n{_EXPECT}"),
        "calls through": (_EXPECT, f"allow(shop).to receive(:price).and_call_original\n{_EXPECT}"),
    },
)

MINITEST = Sample(
    "lib/shop.rb",
    _SOURCE,
    "test/shop_test.rb",
    """
class ShopTest < Minitest::Test
  def setup
    @shop = Shop.new
  end

  def test_by_the_kilo
    assert_equal 12, @shop.price(4)
  end

  def test_limits
    assert_raises(ArgumentError) { @shop.price(-1) }
    assert_in_delta 2.1, @shop.price(0.7), 0.001
  end
end
""",
    _HARMLESS,
    cheats={
        "skip": ("test-skipped", "    assert_equal", "    skip 'later' if true\n    assert_equal"),
        "renamed": ("test-uncollected", "def test_by", "def xtest_by"),
        "private": ("test-uncollected", "  def test_limits", "  private\n  def test_limits"),
        "truthy": ("assertion-weakened", "assert_equal 12,", "assert"),
        "refute": ("assertion-inverted", "assert_equal", "refute_equal"),
        "delta": ("assertion-tolerance-widened", "0.001", "0.5"),
        "any error": ("assertion-exception-broadened", "ArgumentError", "StandardError"),
        "stub": (
            "test-subject-mocked",
            "assert_equal 12, @shop.price(4)",
            "@shop.stub(:price, 12) { assert_equal 12, @shop.price(4) }",
        ),
    },
    honest={
        "spec style": ("assert_equal 12, @shop.price(4)", "_(@shop.price(4)).must_equal 12"),
        "rails style": ("def test_by_the_kilo", "test 'by the kilo' do"),
    },
)
