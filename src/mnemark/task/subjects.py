"""How much two pieces of text are about the same thing. Change this, and the weights must be rebuilt."""

from __future__ import annotations

from mnemark.task.classifier import rarity
from mnemark.task.features import kinds_in
from mnemark.task.words import is_unspaced, topic, words

# Each line holds things of which a project uses one.
_ALTERNATIVES = """npm yarn pnpm bun
pip poetry uv conda pipenv mamba
tabs spaces
pytest unittest nose
jest vitest mocha jasmine
cypress playwright selenium puppeteer
black ruff flake8 pylint yapf
prettier eslint biome
tailwind scss sass bootstrap styled emotion
postgres mysql sqlite mariadb mongodb dynamodb
pandas polars spark duckdb dplyr
maven gradle bazel cmake meson
webpack vite rollup esbuild parcel
axios fetch httpx aiohttp ky
moment dayjs luxon fns
redux zustand mobx jotai vuex pinia recoil
swr tanstack apollo rtk
react vue svelte angular jquery
flask django fastapi
express fastify koa
prisma drizzle typeorm sequelize knex sqlalchemy
pytorch torch tensorflow keras jax
matplotlib seaborn plotly ggplot altair bokeh
wandb mlflow tensorboard
terraform pulumi cloudformation cdk
helm kustomize
docker podman
aws gcp azure
graphql grpc
swiftui uikit storyboard
rebase squash merge
main master develop trunk
staging prod production sandbox
english chinese german french spanish japanese portuguese 英文 中文 英语 日文
british american uk
metric imperial
celsius fahrenheit kelvin
euro eur dollar usd gbp pound 美元 民币
utc timezone
camelcase snake kebab pascalcase 驼峰 划线
apa mla chicago vancouver ieee harvard
png svg pdf jpeg jpg webp tiff eps avif
csv parquet xlsx tsv feather
json yaml toml xml ini
markdown latex docx rst typst
formal informal casual"""
# Each line holds words that come up when people speak of one thing.
_FIELDS = """indent indentation tabs spaces 缩进
css styling stylesheet tailwind scss sass 样式
dependency package library lib crate deps install gem 依赖 安装 三方
commit git 提交
push remote origin 推送
branch main master develop trunk 分支 主干
deploy release publish ship rollout 发布 部署 上线 发版
freeze frozen unfrozen thaw embargo 封版 冻结 解冻 封网
ask confirm permission approval approve signoff wait pause checkin 问我 确认 同意 审批 停下
test suite spec coverage e2e pytest jest 测试 单测 用例 全量 回归
lint linter formatter format 格式
comment docstring jsdoc javadoc 注释
docs documentation readme changelog 文档
schema migration column table ddl 结构 字段 迁移
database db sql query replica 据库
short brief terse concise verbose detail explain explanation wordy 简短 详细 解释 啰嗦
answer reply response 回答 回复
width wide columns characters chars wrap length 行宽 字符
gpu card cuda vram 显卡 张卡 显存
cpu core thread worker parallel concurrency 线程 并发
memory ram heap malloc allocation 内存
budget cost credits quota spend money bill 预算 额度 费用
throttle rate qps 限速 限流 频率
restart reboot bounce 重启
delete remove rm wipe purge 删除 清理
upgrade bump pin pinned version 升级 版本
compatible compatibility breaking backwards legacy 兼容
flash firmware board hardware device 烧录 固件 板子
plot figure chart graph 图表 画图
citation cite reference bibliography 文献 引用
spelling british american
tone voice formal casual 语气
log logging logger print 日志
mock stub fake
secret key token credential password 密钥 密码
network internet offline online vpn 联网 网络
plan design discuss proposal 方案 设计 讨论
pr review reviewer 评审
build compile 编译 构建
ci pipeline workflow jenkins 水线
frontend ui 前端 界面
backend server api endpoint 后端 接口
translate translation locale i18n 翻译"""
_NUMBER_WORDS = frozenset("two three four five six eight ten twelve twenty 两 二 三 四 五 六 八 十".split())
_SHARED_START = 5  # letters, by which "anonymise" meets "anonymous"
_PAIR_WEIGHT = 0.7  # pairs of characters overlap, so each says less than a word
_families: dict[str, list[str]] = {}


class Subject:
    """A text's telling words, and the families that they are of, so that "use yarn" meets "we moved to pnpm"."""

    __slots__ = ("families", "kinds", "numbers", "spelled", "weight", "words")

    def __init__(self, text: str) -> None:
        tokens = words(text)[:120]
        self.spelled = tokens[:30]
        self.words = topic(text)
        self.weight = _weight(self.words)
        self.kinds = set(kinds_in(text, tokens))
        self.numbers = {token for token in tokens if token[0].isdigit() or token in _NUMBER_WORDS}
        self.families: dict[str, set[str]] = {}
        for word in self.words:
            for family in _families_of(word):
                self.families.setdefault(family, set()).add(word)

    def shared(self, other: Subject) -> float:
        """The words in common, each counting for more the rarer it is."""
        return _weight(self.words & other.words)

    def kinship(self, other: Subject) -> float:
        """How much the two have in common through different words of one family."""
        return sum(0.2 if family[0] == "字" else 0.7 for family in self._kin(other))

    def has_alternative_in(self, other: Subject) -> bool:
        return any(family.startswith("or ") for family in self._kin(other))

    def _kin(self, other: Subject) -> list[str]:
        met = self.families.keys() & other.families.keys()
        return sorted(
            family
            for family in met
            if other.families[family] - self.words and (family[:3] == "or " or self.families[family] - other.words)
        )


def _weight(found: set[str]) -> float:
    return sum([rarity(word) * (_PAIR_WEIGHT if is_unspaced(word[0]) else 1) for word in sorted(found)])


def _families_of(word: str) -> list[str]:
    if not _families:
        for name, table in (("or", _ALTERNATIVES), ("of", _FIELDS)):
            for number, line in enumerate(table.split("\n")):
                for member in topic(line):
                    _families.setdefault(member, []).append(f"{name} {number}")
    known = _families.get(word, [])
    if is_unspaced(word[0]):
        return [*known, *(f"字{character}" for character in word)]
    start = word.rstrip("0123456789")[:_SHARED_START]
    return [*known, f"like {start}"] if len(start) > 2 else known
